"""The stages of the main job, in their order. The commands, Python, Ray and the server all run this."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from earwitness.asr.base import Incremental, Recogniser, Transcription
from earwitness.asr.given import GivenWords
from earwitness.audio import Recording, Source
from earwitness.audio.channels import distinct_channels
from earwitness.audio.recording import check_rereadable
from earwitness.core.records import SAMPLE_RATE, Annotations, Event, Failure, Input, Progress, SpeakerTurn, within
from earwitness.core.threads import ProcessLock
from earwitness.detect.detector import Detector
from earwitness.errors import OptionError
from earwitness.files.batch import process_all
from earwitness.merge.result import Outcome, Result
from earwitness.merge.sounds import unite
from earwitness.merge.spelling import OWN, Spelling
from earwitness.pipeline.add_words import add_words, warn_of_untranscribed
from earwitness.pipeline.options import Options

if TYPE_CHECKING:
    from earwitness.bursts.captioner import VocalBurstCaptioner
    from earwitness.bursts.pipeline import VocalBurstPipeline
    from earwitness.pipeline.add_speakers import SpeakerStage

LONG_S = 120


class Pipeline:
    """The models that `options` call for, loaded. A `detector` or a `spelling` that is at hand is not loaded again."""

    def __init__(self, options: Options, detector: Detector | None = None, spelling: Spelling | None = None) -> None:
        self.options = options
        self._settings = None if detector else options.settings()  # which say nothing of the caller's detector
        self._spelling = spelling or spelling_for(options)
        self._given_detector = detector
        self.finder = detector or _load_finder(options)
        self.recogniser = _load_whisper(options)
        self._captioner = _load_captioner(options)
        self._speakers = _load_speakers(options)
        self._long_recording = ProcessLock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Pipeline, (self.options, self._given_detector, self._spelling)

    @property
    def detector_name(self) -> str:
        return self.finder.config.name if isinstance(self.finder, Detector) else self.finder.locator.name

    def process(
        self,
        source: Source,
        *,
        sample_rate: int = SAMPLE_RATE,
        track: int | None = None,
        offset: float | None = None,
        duration: float | None = None,
        words: Annotations | None = None,
        turns: list[SpeakerTurn] | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """One recording, or the part of it from `offset`. Given `words` and `turns` take the models' places."""
        recogniser = self.recogniser if words is None else GivenWords(words, self.options.language)
        if recogniser is None and self.options.command == "transcribe":
            Recording(source, sample_rate=sample_rate, track=self.options.track)  # a bad file says so first
            raise OptionError("without a recogniser's model, the words must be given")

        readings: list[Recording] = []

        def channel(number: int | None) -> Recording:
            chosen = self.options.track if track is None else track
            part: dict[str, Any] = {"offset": offset or 0.0, "duration": duration}
            if readings:
                return readings[0].again(number)  # which repeats no warning
            readings.append(Recording(source, sample_rate=sample_rate, track=chosen, channel=number, **part))
            return readings[0]

        if self.options.split or (self._speakers and self._speakers.reads_audio):
            check_rereadable(source)
        if self.options.split:
            result = self._each_channel(channel, recogniser, progress)
        else:
            result = self._one_channel(channel(None), recogniser, progress)
        if self._speakers:
            result = self._speakers(result, partial(channel, None), turns)
        return replace(result, offset=offset, spelling=self._spelling, settings=self._settings)

    def process_gradually(
        self,
        source: Source,
        *,
        sample_rate: int = SAMPLE_RATE,
        track: int | None = None,
        words: Annotations | None = None,
        turns: list[SpeakerTurn] | None = None,
        progress: Progress | None = None,
    ) -> Iterator[Result]:
        """Ever more complete results, whose words only grow. The last is that of `process`.

        It is the only one where a later stage must see the whole recording.
        """
        recogniser, detector = self.recogniser, self.finder
        needs_whole = words is not None or self.options.split or self._captioner or self._speakers
        if needs_whole or not isinstance(recogniser, Incremental) or not isinstance(detector, Detector):
            yield self.process(
                source, sample_rate=sample_rate, track=track, words=words, turns=turns, progress=progress
            )
            return
        recording = Recording(source, sample_rate=sample_rate, track=self.options.track if track is None else track)
        scan = detector.scan(recording, progress)
        parts: list[Transcription] = []

        def so_far(events: list[Event]) -> Result:
            result = _with_words(detector, recording, events, Transcription.joined(parts), recogniser.name)
            return replace(result, spelling=self._spelling, settings=self._settings)

        for part in recogniser.recognise_parts((stretch.samples, stretch.speech) for stretch in scan):
            parts.append(part)
            if part.words:  # the detector is ahead, and its later sounds would come before words that precede them
                yield so_far([event for event in scan.events if event["start"] < part.words[-1].end])
        yield so_far(scan.finish())

    def process_many(
        self,
        inputs: Iterable[Input | Failure],
        progress: Callable[[float], None] | None = None,
        *,
        track: int | None = None,
    ) -> Iterator[Outcome]:
        """In the order of the inputs. `progress` is told how many are read."""

        def one(item: Input, report: Progress) -> Result:
            part: dict[str, Any] = {"offset": item.offset, "duration": item.duration}
            result = self.process(item.file, track=track, words=item.words, turns=item.turns, progress=report, **part)
            return replace(result, more=item.more or {})

        return process_all(one, inputs, (self.recogniser or self.finder).concurrency, progress)

    def _each_channel(
        self, channel: Callable[[int], Recording], recogniser: Recogniser | None, progress: Progress | None
    ) -> Result:
        from earwitness.merge.channels import unite_channels  # late: `detect` starts without the merging

        listener = recogniser if recogniser and recogniser.name else None
        results = {
            number: self._one_channel(channel(number), listener, progress) for number in distinct_channels(channel)
        }
        result = unite_channels(results)
        if recogniser and not listener:
            result = add_words(result, recogniser.recognise(()), self.finder.filter)
        return result

    def _one_channel(self, recording: Recording, recogniser: Recogniser | None, progress: Progress | None) -> Result:
        if recogniser and isinstance(self.finder, Detector):
            result = self._transcribe(recording, self.finder, recogniser, progress)
        else:
            result = self.finder.analyse(recording, progress)
        if self._captioner:
            from earwitness.bursts.pipeline import add_captions

            result = add_captions(result, recording, self._captioner)
        return result

    def _transcribe(
        self, recording: Recording, detector: Detector, recogniser: Recogniser, progress: Progress | None
    ) -> Result:
        scan = detector.scan(recording, progress)
        # A long recording fills a model's batches by itself. Beside others it would only end later.
        alone = recogniser.concurrency > 1 and recording.stated_duration > LONG_S
        with self._long_recording if alone else nullcontext():
            transcription = recogniser.recognise((stretch.samples, stretch.speech) for stretch in scan)
        result = _with_words(detector, recording, scan.finish(), transcription, recogniser.name)
        warn_of_untranscribed(result)
        return result


def _with_words(
    detector: Detector, recording: Recording, events: list[Event], transcription: Transcription, model: str | None
) -> Result:
    united = unite(events, within(transcription.tagged, recording.rounded_duration))
    result = add_words(detector.result(recording, united), transcription, detector.filter)
    if model:
        result = replace(result, models=result.models | {"recogniser": model})
    return result


def spelling_for(options: Options) -> Spelling:
    if options.command != "transcribe":
        return OWN
    from earwitness.formats.tag_table import choose_spelling  # late: `detect` starts without it

    return replace(choose_spelling(options.tags, options.times), pauses=options.pauses)


def _load_finder(options: Options) -> "Detector | VocalBurstPipeline":
    names = ("profile", "thresholds", "hide", "min_prob", "device", "threads")
    shared = {name: getattr(options, name) for name in names}
    if options.command != "bursts":
        return Detector.from_pretrained(options.model, **shared)
    from earwitness.bursts.pipeline import VocalBurstPipeline

    return VocalBurstPipeline(options.model, captioner=options.captioner, **vars(options.bursts), **shared)


def _load_whisper(options: Options) -> Recogniser | None:
    if options.whisper is None:
        return None
    from earwitness.asr.whisper import WhisperRecogniser

    return WhisperRecogniser(options.whisper, options, device=options.device, threads=options.threads)


def _load_speakers(options: Options) -> "SpeakerStage | None":
    if not (options.speakers or options.voices):
        return None
    from earwitness.pipeline.add_speakers import SpeakerStage

    return SpeakerStage(options)


def _load_captioner(options: Options) -> "VocalBurstCaptioner | None":
    if options.captioner is None or options.command == "bursts":  # which captions the cuts that it has named
        return None
    from earwitness.bursts.captioner import VocalBurstCaptioner

    return VocalBurstCaptioner(options.captioner, device=options.device, threads=options.threads)
