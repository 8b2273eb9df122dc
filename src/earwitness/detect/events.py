"""Where a curve of frame probabilities holds events: smoothing, then hysteresis."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from earwitness.core import taxonomy
from earwitness.core.intervals import Run, runs
from earwitness.core.records import Floats

Kind = Literal["vocal", "background"]

FLOOR = 0.02  # lower probabilities are not kept, and so no threshold may be lower


@dataclass(frozen=True)
class Rules:
    """Lengths are in frames."""

    smooth: int  # width of the moving mean
    low_ratio: float  # an event lasts while its probability stays above this share of its peak
    bridge: int  # the longest dip inside one event
    shortest: int
    median: bool = False  # a moving median in place of the mean
    trim: bool = True  # if false, `low_ratio` is a share of the threshold


SPEAKER_RULES = Rules(smooth=3, low_ratio=0.2, bridge=5, shortest=3)
BACKGROUND_RULES = Rules(smooth=7, low_ratio=0.22, bridge=25, shortest=3)
RULES: Mapping[Kind, Rules] = {"vocal": SPEAKER_RULES, "background": BACKGROUND_RULES}


def built_in_kind(label: str) -> Kind:
    return "vocal" if taxonomy.is_vocal_class(label) else "background"


def shifted(prob: float, offset: float) -> float:
    """The probability whose logit is higher by `offset`."""
    if not offset:
        return prob
    weight = prob * math.exp(offset)
    return weight / (weight + 1 - prob)


def find(curve: Floats, threshold: float, rules: Rules) -> list[tuple[Run, float]]:
    """The events in one whole curve, each with its smoothed peak."""
    padded = np.pad(curve, rules.smooth // 2, mode="edge")
    return hysteresis(smoothed(padded, rules), threshold, rules)


def smoothed(padded: Floats, rules: Rules) -> Floats:
    """The moving mean or median, wherever its whole width lies inside `padded`."""
    count = max(0, len(padded) - rules.smooth + 1)
    windows = [padded[shift : shift + count] for shift in range(rules.smooth)]
    if rules.median:
        return np.asarray(np.sort(windows, axis=0)[rules.smooth // 2])
    return np.asarray(sum(windows) / np.float32(rules.smooth))


def low_level(threshold: float, rules: Rules) -> float:
    """No event goes on under this probability."""
    return max(FLOOR, rules.low_ratio * threshold)


def hysteresis(smooth: Floats, threshold: float, rules: Rules) -> list[tuple[Run, float]]:
    """An event reaches `threshold`, and ends well below it."""
    if smooth.max(initial=0) < threshold:
        return []
    found = []
    for first, stop in runs(smooth > low_level(threshold, rules), rules.bridge):
        part = smooth[first:stop]
        if part.max() < threshold:
            continue
        edge = min(max(FLOOR, threshold), rules.low_ratio * part.max()) if rules.trim else 0.0
        for start, end in runs(part >= edge, rules.bridge):
            peak = part[start:end].max()
            if end - start >= rules.shortest and peak >= threshold:
                found.append(((first + start, first + end), float(peak)))
    return found
