"""Finding when any vocal burst is heard."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earwitness.audio import Recording, Source
from earwitness.audio.levels import FRAME_S
from earwitness.bursts import laion
from earwitness.bursts.spans import Settings, Span, find_spans
from earwitness.core.records import SAMPLE_RATE, Floats, Progress
from earwitness.detect.detector import Detector
from earwitness.detect.events import SPEAKER_RULES
from earwitness.detect.model_folder import check_profile, find_model
from earwitness.detect.tracks import Scoring
from earwitness.runtime.session import choose_device, thread_count

_PROFILE_ODDS = {"sensitive": 0.4, "balanced": 1.0, "precise": 3.0}  # factors on the odds of the threshold
_RULES = replace(SPEAKER_RULES, low_ratio=0.4)  # a breath beside a burst scores fairly high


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
        self.scorer: Scoring | laion.WhisperScorer
        if config := laion.LocatorConfig.read(self.folder):
            self.name = config.name
            self.licence = config.licence
            self.scorer = laion.WhisperScorer(self.folder, thread_count(threads), device)
            self._rules = laion.RULES
            settings = config.settings
        else:
            detector = Detector.from_pretrained(self.folder, device=device, threads=threads)
            self.name = detector.config.name
            self.licence = detector.config.licence
            self.scorer = detector.scorer
            self._rules = _RULES
            settings = Settings()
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
        for stretch in self.scorer.score(recording):
            parts.append(stretch.burst)
            if progress:
                progress(recording.duration, recording.stated_duration)
        return np.concatenate(parts)

    def spans(self, curve: Floats, duration: float, settings: Settings) -> list[Span]:
        return find_spans(curve, duration, settings, self._rules)
