"""From frame probabilities to events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.audio.levels import FRAME_S
from earwitness.core import taxonomy
from earwitness.core.intervals import Run, runs
from earwitness.core.records import Event, Floats, in_order, within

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
    """Turns a recording's probabilities into events, each as soon as nothing that follows can change it."""

    def __init__(self, labels: Sequence[str], thresholds: Mapping[str, float], rules: Sequence[Rules] = RULES) -> None:
        """`labels` name the first columns. Those without a threshold have no events."""
        self._kinds = [
            _Kind(
                {
                    c: label
                    for c, label in enumerate(labels)
                    if label in thresholds and taxonomy.is_vocal_class(label) == own
                },
                thresholds,
                of,
            )
            for own, of in zip((True, False), rules, strict=True)
        ]
        self._held: list[Event] = []  # the speaker's, which may yet meet a rival

    def add(self, probs: Floats) -> list[Event]:
        """The events that the next (frames, labels) probabilities settle."""
        speaker, background = (kind.add(probs) for kind in self._kinds)
        self._held, horizon = in_order(self._held + speaker), round(self._kinds[0].open_from * FRAME_S, 2)
        while (earlier := min([horizon, *(e["start"] for e in self._held if e["end"] > horizon)])) < horizon:
            horizon = earlier
        settled = [event for event in self._held if event["start"] < horizon]
        self._held = self._held[len(settled) :]
        return in_order(_without_rivals(settled) + background)

    def close(self, duration: float) -> list[Event]:
        """The rest, at the recording's end."""
        speaker, background = (within(kind.add(None), duration) for kind in self._kinds)
        return in_order(_without_rivals(in_order(self._held + speaker)) + background)


class _Kind:
    """The classes that share their rules. Of each, only the stretch that may still be inside an event is kept."""

    def __init__(self, labels: Mapping[int, str], thresholds: Mapping[str, float], rules: Rules) -> None:
        self._columns, self._labels, self._rules = list(labels), list(labels.values()), rules
        self._thresholds = [thresholds[label] for label in self._labels]
        self._low = np.array([_low(threshold, rules) for threshold in self._thresholds], np.float32)
        self._edge = np.zeros((0, len(labels)), np.float32)  # frames that the smoothing still needs
        self._frames = 0  # that are smoothed
        self._open: dict[int, tuple[int, list[Floats]]] = {}  # a class's first frame, and its curve from there
        self._raised_at = np.zeros(len(labels), np.int64)  # each class's latest frame over its low level

    @property
    def open_from(self) -> int:
        return min([self._frames, *(first for first, _ in self._open.values())])

    def add(self, probs: Floats | None) -> list[Event]:
        """None is the recording's end."""
        smooth, start = self._smoothed(probs), self._frames
        self._frames += len(smooth)
        raised = smooth > self._low
        found = []
        for index in {*self._open, *np.flatnonzero(raised.any(axis=0)).tolist()}:
            first, parts = self._open.pop(index, (start, []))
            parts.append(smooth[:, index].copy())
            ups = np.r_[self._raised_at[index : index + (len(parts) > 1)], start + np.flatnonzero(raised[:, index])]
            self._raised_at[index] = ups[-1]
            cut = self._frames
            if probs is not None and self._frames - ups[-1] <= self._rules.bridge + 1:
                gaps = np.flatnonzero(np.diff(ups) > self._rules.bridge + 1)
                cut = int(ups[gaps[-1] + 1] if len(gaps) else first if len(parts) > 1 else ups[0])
            if cut > first:
                curve = np.concatenate(parts)
                found += self._events(index, first, curve[: cut - first])
                parts = [curve[cut - first :]]
            if cut < self._frames:
                self._open[index] = cut, parts
        return found

    def _smoothed(self, probs: Floats | None) -> Floats:
        half = self._rules.smooth // 2
        if probs is None:
            padded = np.concatenate([self._edge, self._edge[-1:].repeat(half, axis=0)])
        else:
            kept = probs[:, self._columns]
            kept[kept <= FLOOR] = 0
            padded = np.concatenate([self._edge if len(self._edge) else kept[:1].repeat(half, axis=0), kept])
        smooth = _smooth(padded, self._rules)
        self._edge = padded[len(smooth) :]
        return smooth

    def _events(self, index: int, first: int, curve: Floats) -> list[Event]:
        label = self._labels[index]
        return [
            Event(
                label=label,
                start=round((first + a) * FRAME_S, 2),
                end=round((first + b) * FRAME_S, 2),
                prob=round(prob, 3),
            )
            for (a, b), prob in _peaks(curve, self._thresholds[index], self._rules)
        ]


def find(curve: Floats, threshold: float, rules: Rules) -> list[tuple[Run, float]]:
    """The events in one whole curve, each with its smoothed peak."""
    return _peaks(_smooth(np.pad(curve, rules.smooth // 2, mode="edge"), rules), threshold, rules)


def _smooth(padded: Floats, rules: Rules) -> Floats:
    count = max(0, len(padded) - rules.smooth + 1)
    shifted = [padded[shift : shift + count] for shift in range(rules.smooth)]
    return np.asarray(
        np.sort(shifted, axis=0)[rules.smooth // 2] if rules.median else sum(shifted) / np.float32(rules.smooth)
    )


def _low(threshold: float, rules: Rules) -> float:
    return max(FLOOR, rules.low_ratio * threshold)


def _peaks(smooth: Floats, threshold: float, rules: Rules) -> list[tuple[Run, float]]:
    """Hysteresis: an event reaches `threshold`, and ends well below it."""
    found = []
    for first, stop in (
        runs(smooth > _low(threshold, rules), rules.bridge) if smooth.max(initial=0) >= threshold else []
    ):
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
    for index in range(len(events)):
        for following in range(index + 1, len(events)):
            if events[following]["start"] >= events[index]["end"]:
                break
            weaker, stronger = sorted((index, following), key=lambda i: events[i]["prob"])
            shared = min(events[weaker]["end"], events[stronger]["end"]) - events[following]["start"]
            if shared > 0.6 * (events[weaker]["end"] - events[weaker]["start"]):
                beaten.add(weaker)
    return [event for index, event in enumerate(events) if index not in beaten]
