"""The main job: a recording in, words and events out."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Any

from earwitness.asr.whisper import Recogniser
from earwitness.audio import Progress, Recording, Source, many
from earwitness.core.records import SAMPLE_RATE, Failure, within
from earwitness.detect.detector import Detector
from earwitness.merge.result import Result
from earwitness.merge.sounds import unite
from earwitness.merge.spelling import Spelling
from earwitness.pipeline.channels import analyse_channels, is_split
from earwitness.pipeline.jobs import Finisher, Job, Worker, with_words
from earwitness.whisper.step import MOST_ROWS

LONG_S = 120


class Transcriber:
    """A detector and a recogniser, loaded once for many recordings.

    `language` is detected for each recording unless given. `vad=False` lets Whisper hear what the
    detector does not take for speech, such as singing. `times` puts times inside the tags.
    """

    side_by_side = MOST_ROWS

    def __init__(
        self,
        detector: Detector | None = None,
        asr_model: str | Path = "small",
        *,
        language: str | None = None,
        vad: bool = True,
        times: bool = False,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.detector = detector or Detector.from_pretrained(device=device, threads=threads)
        self.recogniser = Recogniser(str(asr_model), device=device, threads=threads)
        self.language = self.recogniser.check_language(language)
        self.vad, self.times = vad, times
        self._long = Lock()

    def transcribe(self, source: Source, *, sample_rate: int = SAMPLE_RATE, track: int | None = None) -> Result:
        """Transcribe a file, or an array at `sample_rate`."""
        return self.analyse(Recording(source, sample_rate=sample_rate, track=track))

    def transcribe_many(
        self, inputs: Iterable[str | PathLike[str]], *, track: int | None = None
    ) -> Iterator[Result | Failure]:
        """A result for each file, in order, or a Failure. Short files share the decoder's batches."""
        return many.run(self.analyse, inputs, track=track, side_by_side=self.side_by_side)

    def analyse(self, recording: Recording, progress: Progress | None = None) -> Result:
        return replace(self.hear(recording, progress), spelling=Spelling(times=self.times))

    def hear(self, recording: Recording, progress: Progress | None = None) -> Result:
        """The result without its transcript."""
        scan = self.detector.scan(recording, progress)
        events = scan.events
        heard = ((s.samples, s.speech) for s in scan)
        # A long recording fills its own batches. Beside others it would only end later.
        with self._long if recording.stated_duration > LONG_S else nullcontext():
            words, tagged, language = self.recogniser.recognise(self.recogniser.chunks(heard, self.vad), self.language)
        end = recording.rounded_duration
        result = self.detector.result(recording, unite(events, within(tagged, end)) if tagged else events)
        words = [w._replace(start=min(w.start, end), end=min(w.end, end)) for w in words]
        return replace(
            result, words=words, language=language, models=result.models | {"recogniser": self.recogniser.name}
        )


def transcribe(
    source: Source,
    *,
    asr_model: str | Path = "small",
    language: str | None = None,
    vad: bool = True,
    times: bool = False,
    sample_rate: int = SAMPLE_RATE,
    track: int | None = None,
    threads: int | None = None,
    words: str | Path | None = None,
    channels: str = "mix",
    tags: str | Path | None = None,
    captions: bool | str | Path = False,
    **detector_options: Any,
) -> Result:
    """The whole job in one call. `captions` may name a captioner. Other keywords go to `Detector.from_pretrained`."""
    recording = Recording(source, sample_rate=sample_rate, track=track)  # a bad file fails before any download
    model, device = detector_options.pop("model", None), detector_options.pop("device", "auto")
    job = Job("transcribe", model, detector_options, language=language, vad=vad, device=device, threads=threads)
    job = with_words(
        replace(job, tags=str(tags) if tags else None, times=times and not tags), asr_model, words, captions
    )
    split, finisher, worker = is_split(channels), Finisher(job, [recording.file or ""]), Worker(job)
    if split:
        return finisher.finish(
            analyse_channels(worker.analyse, source, sample_rate=sample_rate, track=track), worker.hidden
        )
    return finisher.finish(worker.analyse(recording), worker.hidden)
