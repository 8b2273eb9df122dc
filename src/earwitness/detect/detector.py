"""The sound event detector."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from earwitness.audio import Recording, Source
from earwitness.audio.levels import FRAME_S
from earwitness.core.filters import EventFilter, resolve_thresholds
from earwitness.core.records import SAMPLE_RATE, Event, Failure, Floats, Input, Progress, in_order
from earwitness.detect.model_folder import CONFIG, EMBEDDED, ModelConfig, check_profile, find_model, is_published
from earwitness.detect.published.config import read_published
from earwitness.detect.scan import Scan
from earwitness.detect.scorer import Scorer
from earwitness.detect.tracker import Tracker
from earwitness.detect.tracks import Scoring
from earwitness.errors import ModelError, OptionError
from earwitness.files.batch import as_inputs, process_all
from earwitness.files.fingerprint import fingerprint
from earwitness.merge.result import Result
from earwitness.runtime.session import choose_device, thread_count

if TYPE_CHECKING:
    from earwitness.detect.stream import Stream


class Detector:
    """Finds timed sounds. One instance may be used from several threads, pickled, or inherited through a fork."""

    def __init__(
        self, config: ModelConfig, scorer: Scoring, thresholds: Mapping[str, float], filter: EventFilter
    ) -> None:
        self.config = config
        self.classes = [entry.name for entry in config.classes]
        self.thresholds = dict(thresholds)
        self.filter = filter
        self.scorer = scorer

    @classmethod
    def from_pretrained(
        cls,
        model: str | Path | None = None,
        *,
        profile: str = "balanced",
        thresholds: Mapping[str, float] | None = None,
        hide: Iterable[str] = (),
        min_prob: float = 0.0,
        device: str = "auto",
        threads: int | None = None,
    ) -> "Detector":
        """Load the embedded model, the smaller embedded `"fast"`, a model folder or a Hugging Face repository.

        `thresholds` replace the profile's for those classes, and switch on a class that is off.
        Classes in `hide`, and events whose `prob` is under `min_prob`, are not reported.
        """
        device = choose_device(device)
        check_profile(profile)
        folder = find_model(model)
        config = ModelConfig.read(folder)
        names = [entry.name for entry in config.classes]
        chosen = config.thresholds(profile) | resolve_thresholds(thresholds or {}, names)
        if absent := sorted(chosen.keys() - set(names)):
            raise OptionError(f"{config.name} has no class {absent[0]}")
        event_filter = EventFilter.from_options(names, hide, min_prob=min_prob)
        scorer = _open_scorer(folder, config, profile, thread_count(threads), device)
        if scorer.outputs != len(config.outputs):
            raise ModelError(
                f"{folder}: the network has {scorer.outputs} outputs, but the config names {len(config.outputs)}"
            )
        return cls(config, scorer, chosen, event_filter)

    def detect(self, source: Source, *, sample_rate: int = SAMPLE_RATE, track: int | None = None) -> list[Event]:
        """The events in a file, or in an array at `sample_rate`, in order of time."""
        return self.analyse(Recording(source, sample_rate=sample_rate, track=track)).events

    def frame_probs(
        self, source: Source, *, sample_rate: int = SAMPLE_RATE, track: int | None = None
    ) -> tuple[NDArray[np.float64], Floats]:
        """Each 40 ms frame's start time, and its probabilities as (frames, `classes`)."""
        stretches = self.scorer.score(Recording(source, sample_rate=sample_rate, track=track))
        nothing = np.zeros((0, len(self.classes)), np.float32)
        probs = np.concatenate([nothing, *(stretch.classes for stretch in stretches)])
        return np.arange(len(probs), dtype=np.float64) * FRAME_S, probs

    def detect_many(
        self, inputs: Iterable[str | PathLike[str]], *, track: int | None = None
    ) -> Iterator[Result | Failure]:
        """A result for each file, in order, or a Failure. Several are read at once, to keep the cores busy."""

        def one(item: Input, progress: Progress) -> Result:
            return self.analyse(Recording(item.file, track=track), progress)

        return process_all(one, as_inputs(inputs), self.concurrency)

    def stream(self, sample_rate: int = SAMPLE_RATE) -> "Stream":
        """For audio that is still arriving: `feed` it chunks, then `close` it."""
        from earwitness.detect.stream import Stream

        return Stream(lambda chunks: self.live_events(Recording(chunks, sample_rate=sample_rate)))

    def live_events(self, recording: Recording) -> Iterator[Event]:
        """Each event as soon as it is settled. No audio is read ahead."""
        scan = self.scan(recording, eager=False)
        for _ in scan:
            yield from self.filter(scan.events)
            scan.events.clear()  # a stream may never end
        yield from self.filter(scan.events)

    def scan(self, recording: Recording, progress: Progress | None = None, *, eager: bool = True) -> Scan:
        """One pass over a recording, for callers that also want its audio or its frame probabilities."""
        tracker = Tracker(self.classes, self.thresholds, self.scorer.rules, self.config.kinds, self.config.offsets)
        return Scan(recording, self.scorer.score(recording, eager), tracker, progress)

    def analyse(self, recording: Recording, progress: Progress | None = None) -> Result:
        """The events with the rest of a result: duration, track and warnings."""
        return self.result(recording, self.scan(recording, progress).finish())

    def result(self, recording: Recording, events: Iterable[Event]) -> Result:
        """Of a recording that has been read to its end, with those of the events that are to be reported."""
        return Result(
            recording.file,
            recording.rounded_duration,
            in_order(self.filter(events)),
            track=recording.track,
            warnings=recording.warnings,
            models={"detector": self.config.name, "detector_licence": self.config.licence},
            fingerprint=fingerprint(recording.file),
            looked_for=[
                label for label in self.classes if label in self.thresholds and label not in self.filter.hidden
            ],
        )

    @property
    def concurrency(self) -> int:
        """How many files to read at once, so that decoding does not leave the network idle."""
        return min(self.scorer.threads + 1, 16) if self.scorer.device == "cpu" else 64


def _open_scorer(folder: Path, config: ModelConfig, profile: str, threads: int, device: str) -> Scoring:
    if not is_published(folder):
        return Scorer(folder, threads, device, columns=config.columns)
    from earwitness.detect.published.scorer import PublishedScorer  # imports onnx, which is slow

    # The referee never revises speech.
    vad = Scorer(EMBEDDED, threads, device, columns=ModelConfig.read(EMBEDDED).columns, refereed=False)
    profiles = read_published(folder / CONFIG).profiles
    low_ratio = profiles.get(profile, profiles["balanced"]).low_ratio
    return PublishedScorer(folder, vad, config.burst_columns, low_ratio)
