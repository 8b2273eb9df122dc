"""From frame probabilities to events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness import taxonomy
from earwitness.detect.features import FRAME_S
from earwitness.intervals import Run, runs
from earwitness.records import Event, Floats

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
RULES: Sequence[Rules] = (SPEAKER_RULES, BACKGROUND_RULES)


class Tracker:
    """Collects a recording's probabilities. It keeps only the stretches that could hold an event."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._frames = 0
        self._pieces: dict[str, list[tuple[int, Floats]]] = {label: [] for label in labels}

    def add(self, probs: Floats) -> None:
        """The next (frames, labels) probabilities."""
        raised = probs[:, : len(self._labels)] > FLOOR
        for column in np.flatnonzero(raised.any(axis=0)).tolist():
            pieces = self._pieces[self._labels[column]]
            pieces += [(self._frames + a, probs[a:b, column].copy()) for a, b in runs(raised[:, column])]
        self._frames += len(probs)

    def events(self, thresholds: Mapping[str, float], duration: float, rules: Sequence[Rules] = RULES) -> list[Event]:
        """The events of the classes in `thresholds`, in order of time."""
        found = [
            event
            for label, threshold in thresholds.items()
            for event in self._of_class(label, threshold, duration, rules[not taxonomy.is_speaker(label)])
        ]
        return _without_rivals(sorted(found, key=lambda event: (event["start"], event["end"], event["label"])))

    def _of_class(self, label: str, threshold: float, duration: float, rules: Rules) -> list[Event]:
        if not self._pieces[label]:
            return []
        curve = np.zeros(self._frames, np.float32)
        for first, values in self._pieces[label]:
            curve[first : first + len(values)] = values
        return [
            Event(
                label=label, start=round(a * FRAME_S, 2), end=min(round(b * FRAME_S, 2), duration), prob=round(prob, 3)
            )
            for (a, b), prob in find(curve, threshold, rules)
            if a * FRAME_S < duration
        ]


def find(curve: Floats, threshold: float, rules: Rules) -> list[tuple[Run, float]]:
    """One class's events, each with its smoothed peak. Hysteresis: they reach `threshold`, and end well below it."""
    padded = np.pad(curve, rules.smooth // 2, mode="edge")
    if rules.median:
        smooth = np.median(np.lib.stride_tricks.sliding_window_view(padded, rules.smooth), axis=1)
    else:
        smooth = np.convolve(padded, np.full(rules.smooth, 1 / rules.smooth, np.float32), "valid")
    found = []
    for first, stop in runs(smooth > max(FLOOR, rules.low_ratio * threshold), rules.bridge):
        part = smooth[first:stop]
        if (peak := part.max()) < threshold:
            continue
        for a, b in runs(part >= min(max(FLOOR, threshold), rules.low_ratio * peak * rules.trim), rules.bridge):
            if b - a >= rules.shortest and part[a:b].max() >= threshold:
                found.append(((first + a, first + b), float(part[a:b].max())))
    return found


def _without_rivals(events: list[Event]) -> list[Event]:
    """A speaker makes one sound at a time: of two names for the same stretch, keep the likelier."""
    beaten = set()
    spoken = [index for index, event in enumerate(events) if taxonomy.is_speaker(event["label"])]
    for position, index in enumerate(spoken):
        for following in range(position + 1, len(spoken)):
            if events[spoken[following]]["start"] >= events[index]["end"]:
                break
            weaker, stronger = sorted((index, spoken[following]), key=lambda i: events[i]["prob"])
            shared = min(events[weaker]["end"], events[stronger]["end"]) - events[spoken[following]]["start"]
            if shared > 0.6 * (events[weaker]["end"] - events[weaker]["start"]):
                beaten.add(weaker)
    return [event for index, event in enumerate(events) if index not in beaten]
