"""Finding when any vocal burst is heard."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from earwitness.audio import Recording, Source
from earwitness.audio.levels import FRAME, FRAME_S
from earwitness.core.filters import probability
from earwitness.core.records import SAMPLE_RATE, Floats, Progress
from earwitness.detect.detector import Detector
from earwitness.detect.events import SPEAKER_RULES, find
from earwitness.detect.model_folder import CONFIG, LOCATOR_TYPE, check_profile, find_model
from earwitness.detect.scorer import Scorer, Scoring, Stretch, Window
from earwitness.errors import ModelError, OptionError
from earwitness.runtime.session import choose_device, thread_count
from earwitness.whisper import mel

_PROFILE_ODDS = {"sensitive": 0.4, "balanced": 1.0, "precise": 3.0}  # factors on the odds of the threshold


class Span(TypedDict):
    start: float
    end: float
    confidence: float
    duration: float


@dataclass(frozen=True)
class Settings:
    threshold: float = 0.8
    merge_gap: float = 0.2  # seconds
    min_dur: float = 0.1

    def __post_init__(self) -> None:
        probability(self.threshold, "the threshold")
        if not (0 <= self.merge_gap < np.inf and 0 <= self.min_dur < np.inf):
            raise OptionError(
                f"merge_gap and min_dur must be seconds from 0 up, got {self.merge_gap} and {self.min_dur}"
            )

    def but(self, **changes: float | None) -> "Settings":
        return replace(self, **{name: value for name, value in changes.items() if value is not None})


class _WhisperScorer(Scorer):
    """A converted LAION locator: Whisper's input, and a probability every 20 ms."""

    window, overlap, last_window = 750, 125, 750

    def _probs(self, window: Window) -> Floats:
        bands = self._session.get_inputs()[0].shape[1]
        probs: Floats = self._session.run(None, {"mel": mel.log_mel(window.samples, bands)[None]})[0]
        return np.asarray(probs.reshape(-1, 2, 1).mean(axis=1))

    def _stretch(self, samples: Floats, probs: Floats) -> Stretch:
        return Stretch(samples, classes=probs[:, :0], speech=np.zeros(len(probs), np.float32), burst=probs[:, 0])


class VocalBurstLocator:
    """`model` is a detector, by default the embedded one, or a locator that `earwitness train convert` wrote."""

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        profile: str = "balanced",
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        device = choose_device(device)
        check_profile(profile)
        self.folder = find_model(model)
        self._scorer: Scoring
        if own := _read_locator(self.folder):
            self.name, self.licence, settings = own
            self._scorer = _WhisperScorer(self.folder, thread_count(threads), device)
            self._rules = replace(SPEAKER_RULES, low_ratio=1.0, median=True, trim=False)
        else:
            detector = Detector.from_pretrained(self.folder, device=device, threads=threads)
            self.name, self.licence, settings = detector.config.name, detector.config.licence, Settings()
            self._scorer = detector.scorer
            self._rules = replace(SPEAKER_RULES, low_ratio=0.4)  # a breath beside a burst scores fairly high
        odds = settings.threshold * _PROFILE_ODDS[profile]
        self.settings = settings.but(threshold=round(odds / (odds + 1 - settings.threshold), 2))

    def detect(
        self,
        source: Source,
        threshold: float | None = None,
        merge_gap: float | None = None,
        min_dur: float | None = None,
        *,
        sample_rate: int = SAMPLE_RATE,
        track: int | None = None,
    ) -> list[Span]:
        """The bursts in a file, or in an array at `sample_rate`, in order of time."""
        settings = self.settings.but(threshold=threshold, merge_gap=merge_gap, min_dur=min_dur)
        recording = Recording(source, sample_rate=sample_rate, track=track)
        return self.spans(self.curve(recording), recording.rounded_duration, settings)

    def frame_probs(
        self, source: Source, *, sample_rate: int = SAMPLE_RATE, track: int | None = None
    ) -> tuple[NDArray[np.float64], Floats]:
        """Each 40 ms frame's start time, and the probability of a burst in it."""
        curve = self.curve(Recording(source, sample_rate=sample_rate, track=track))
        return np.arange(len(curve), dtype=np.float64) * FRAME_S, curve

    def curve(self, recording: Recording, progress: Progress | None = None) -> Floats:
        parts = [np.zeros(0, np.float32)]
        for stretch in self._scorer.score(recording):
            parts.append(np.minimum(1, stretch.burst))
            if progress:
                progress(recording.duration, recording.stated_duration)
        return np.concatenate(parts)

    def spans(self, curve: Floats, duration: float, settings: Settings) -> list[Span]:
        if not len(curve):
            return []
        gap, shortest = (round(seconds * SAMPLE_RATE) for seconds in (settings.merge_gap, settings.min_dur))
        rules = replace(self._rules, bridge=gap // FRAME, shortest=-(-shortest // FRAME))
        found = []
        for (first, stop), peak in find(curve, settings.threshold, rules):
            start, end = round(first * FRAME_S, 2), min(round(stop * FRAME_S, 2), duration)
            found.append(Span(start=start, end=end, confidence=round(peak, 3), duration=round(end - start, 3)))
        return [span for span in found if span["duration"] > 0 and span["duration"] >= settings.min_dur]


def _read_locator(folder: Path) -> tuple[str, str, Settings] | None:
    try:
        record = json.loads((folder / CONFIG).read_bytes())
        if record["model_type"] != LOCATOR_TYPE:
            return None
    except (OSError, ValueError, KeyError, TypeError):
        return None  # the detector's reader names the cause
    try:
        return record["name"], record["licence"], Settings(**record["settings"])
    except (KeyError, TypeError) as error:
        raise ModelError(f"{folder / CONFIG} is not a locator's config: {error}") from error
