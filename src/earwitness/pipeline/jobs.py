"""What is to be done to each recording, as plain settings: another process can load them, and a later run compare."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import earwitness
from earwitness.audio import many
from earwitness.core.records import Failure
from earwitness.merge.result import Result

if TYPE_CHECKING:
    from earwitness.pipeline.given_words import GivenWords

Outcomes = Iterator[Result | Failure]


@dataclass(frozen=True)
class Job:
    command: str  # detect, transcribe or bursts
    model: str | None = None
    options: dict[str, Any] = field(default_factory=dict)  # the detector's keywords, or the burst pipeline's
    track: int | None = None
    split: bool = False
    asr_model: str | None = None  # None where the words are given
    language: str | None = None
    vad: bool = True
    captioner: str | None = None
    words: str | None = None
    tags: str | None = None
    times: bool = False
    device: str = "auto"
    threads: int | None = None

    def settings(self) -> dict[str, Any]:
        """Whatever results depend on, where it is not the default."""
        usual = {each.name: each.default for each in fields(self)} | {"profile": "balanced", "min_prob": 0.0}
        chosen = {key: value for key, value in asdict(self).items() if key not in ("options", "device", "threads")}
        return {k: v for k, v in (chosen | self.options).items() if v != usual.get(k) and v not in ([], {})}


def with_words(job: Job, asr_model: str | Path, words: str | Path | None, captions: bool | str | Path) -> Job:
    """Given `words` take the recogniser's place. `captions` may name a captioner."""
    if captions is True:
        from earwitness.bursts.captioner import beside

        captions = beside(asr_model)
    job = replace(job, captioner=str(captions) if captions else None)
    return replace(job, words=str(words)) if words else replace(job, asr_model=str(asr_model))


class Worker:
    """A job's models, loaded."""

    def __init__(self, job: Job) -> None:
        self._job, machine = job, dict[str, Any](device=job.device, threads=job.threads)
        self.analyse: Callable[..., Result]
        if job.command == "bursts":
            pipeline = earwitness.VocalBurstPipeline(job.model, captioner=job.captioner, **job.options, **machine)
            self.analyse, self.side_by_side, self.hidden = pipeline.analyse, pipeline.side_by_side, set[str]()
            self.detector_name = pipeline.locator.name
            return
        detector = earwitness.Detector.from_pretrained(job.model, **job.options, **machine)
        self.analyse, self.side_by_side = detector.analyse, detector.side_by_side
        self.hidden, self.detector_name = set(detector.filter.hidden), detector.config.name
        if job.asr_model:
            engine = earwitness.Transcriber(detector, job.asr_model, language=job.language, vad=job.vad, **machine)
            self.analyse, self.side_by_side = engine.hear, engine.side_by_side
        if job.captioner:
            from earwitness.bursts.pipeline import with_captions

            self.analyse = with_captions(self.analyse, earwitness.VocalBurstCaptioner(job.captioner, **machine))

    def run(self, inputs: Iterable[str | Failure], progress: Callable[[str, float], None] | None = None) -> Outcomes:
        job, several = self._job, self.side_by_side
        return many.run(self.analyse, inputs, track=job.track, split=job.split, side_by_side=several, progress=progress)


class Finisher:
    """What follows the models, where the results are gathered: the user's own words, and the transcript."""

    def __init__(self, job: Job, files: Iterable[str]) -> None:
        self._job = job
        self.given: GivenWords | None = None
        if job.command == "transcribe":
            from earwitness.formats.tag_table import choose_spelling  # late: `detect` starts without it

            self._spelling = choose_spelling(job.tags, job.times)
        if job.words:
            from earwitness.pipeline.given_words import GivenWords as Given

            self.given = Given(job.words, files)

    def checked(self, item: str | Failure) -> str | Failure:
        """A missing or malformed transcript fails before the audio is read."""
        try:
            if self.given and isinstance(item, str):
                self.given.of(item)
        except Exception as error:
            return many.failure(str(item), error)
        return item

    def finish(self, result: Result, hidden: set[str]) -> Result:
        if self.given:
            result = self.given.add_to(replace(result, language=self._job.language), hidden)
        return replace(result, spelling=self._spelling) if self._job.command == "transcribe" else result
