"""The main job: a recording in, words and events out."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from earwitness.asr import tags as written
from earwitness.asr.recogniser import Recogniser
from earwitness.audio import Recording, Source
from earwitness.bursts.captioner import VocalBurstCaptioner, beside
from earwitness.bursts.pipeline import with_captions
from earwitness.channels import analyse_channels, is_split
from earwitness.detect.detector import Detector, Progress
from earwitness.detect.events import Tracker
from earwitness.formats.tag_table import load_spelling
from earwitness.given_words import GivenWords
from earwitness.merge.spelling import OWN
from earwitness.merge.turns import retag
from earwitness.records import SAMPLE_RATE, Result


class Transcriber:
    """A detector and a recogniser, loaded once for many recordings.

    `language` is detected for each recording unless given. `vad=False` lets Whisper hear what the
    detector does not take for speech, such as singing. `times` puts times inside the tags.
    """

    def __init__(
        self,
        detector: Detector | None = None,
        asr_model: str | Path = "small",
        *,
        language: str | None = None,
        vad: bool = True,
        times: bool = False,
        threads: int | None = None,
    ) -> None:
        self.detector = detector or Detector.from_pretrained(threads=threads)
        self.recogniser = Recogniser(str(asr_model), threads=threads)
        self.language = self.recogniser.check_language(language)
        self.vad, self.times = vad, times

    def transcribe(self, source: Source, *, sample_rate: int = SAMPLE_RATE, track: int | None = None) -> Result:
        """Transcribe a file, or an array at `sample_rate`."""
        return self.analyse(Recording(source, sample_rate=sample_rate, track=track))

    def analyse(self, recording: Recording, progress: Progress | None = None) -> Result:
        tracker = Tracker(self.detector.classes)
        heard = ((s.samples, s.probs[:, -1]) for s in self.detector.listen(recording, tracker, progress))
        words, tagged, language = self.recogniser.recognise(self.recogniser.chunks(heard, self.vad), self.language)
        result = self.detector.conclude(recording, tracker, lambda events: written.unite(events, tagged))
        words = [w._replace(start=min(w.start, result.duration), end=min(w.end, result.duration)) for w in words]
        models = result.models | {"recogniser": self.recogniser.name}
        return retag(replace(result, words=words, language=language, models=models), times=self.times)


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
    split, spelling = is_split(channels), load_spelling(tags) if tags else OWN
    given = GivenWords(words, [recording.file or ""]) if words else None
    detector = Detector.from_pretrained(threads=threads, **detector_options)
    engine = detector if given else Transcriber(detector, asr_model, language=language, vad=vad, threads=threads)
    job: Callable[..., Result] = engine.analyse
    if captions:
        job = with_captions(
            job, VocalBurstCaptioner(beside(asr_model) if captions is True else captions, threads=threads)
        )
    result = analyse_channels(job, source, sample_rate=sample_rate, track=track) if split else job(recording)
    if given:
        result = given.add_to(replace(result, language=language), detector.hidden)
    return retag(result, times=times, spelling=spelling)
