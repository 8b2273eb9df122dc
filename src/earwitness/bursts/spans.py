"""From the probability of a burst in each frame to timed spans."""

import math
from dataclasses import dataclass, replace
from typing import TypedDict

from earwitness.audio.levels import FRAME, FRAME_S
from earwitness.core.filters import probability
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.detect.events import Rules, find
from earwitness.errors import OptionError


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
        if not (0 <= self.merge_gap < math.inf and 0 <= self.min_dur < math.inf):
            raise OptionError(
                f"merge_gap and min_dur must be seconds from 0 up, got {self.merge_gap} and {self.min_dur}"
            )

    def but(self, **changes: float | None) -> "Settings":
        return replace(self, **{name: value for name, value in changes.items() if value is not None})


def find_spans(curve: Floats, duration: float, settings: Settings, rules: Rules) -> list[Span]:
    """`rules` give the smoothing and the hysteresis, and `settings` the lengths."""
    if not len(curve):
        return []
    bridge = round(settings.merge_gap * SAMPLE_RATE) // FRAME
    shortest = math.ceil(round(settings.min_dur * SAMPLE_RATE) / FRAME)
    spans = []
    for (first, stop), peak in find(curve, settings.threshold, replace(rules, bridge=bridge, shortest=shortest)):
        start = round(first * FRAME_S, 2)
        end = min(round(stop * FRAME_S, 2), duration)
        length = round(end - start, 3)
        if length > 0 and length >= settings.min_dur:
            spans.append(Span(start=start, end=end, confidence=round(peak, 3), duration=length))
    return spans
