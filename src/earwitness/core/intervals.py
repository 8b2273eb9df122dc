"""Spans of frames or of seconds, as half-open (first, stop) pairs."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import TypeVar

import numpy as np

from earwitness.core.records import Flags

Run = tuple[int, int]
N = TypeVar("N", int, float)


def runs(flags: Flags, bridge: int = 0) -> list[Run]:
    """The stretches where `flags` is true, joined across gaps of up to `bridge` frames."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return join(zip(edges[::2], edges[1::2], strict=True), bridge)


def join(spans: Iterable[tuple[N, N]], bridge: float = 0) -> list[tuple[N, N]]:
    """Unite spans that overlap or lie at most `bridge` apart."""
    joined: list[tuple[N, N]] = []
    for first, stop in sorted(spans):
        if joined and first - joined[-1][1] <= bridge:
            joined[-1] = (joined[-1][0], max(joined[-1][1], stop))
        else:
            joined.append((first, stop))
    return joined


def paint(spans: Iterable[Run], length: int, margin: int = 0) -> Flags:
    """The inverse of `runs`, with each span widened by `margin` at both ends."""
    flags = np.zeros(length, bool)
    for first, stop in spans:
        flags[max(0, first - margin) : stop + margin] = True
    return flags


def subtract(spans: Iterable[tuple[N, N]], others: Iterable[tuple[N, N]]) -> list[tuple[N, N]]:
    """The parts of `spans` that none of `others` covers, in order."""
    holes = join(others)
    left: list[tuple[N, N]] = []
    for first, stop in join(spans):
        index = bisect_right(holes, first, key=lambda hole: hole[1])
        while index < len(holes) and holes[index][0] < stop:
            left.append((first, holes[index][0]))
            first = holes[index][1]
            index += 1
        left.append((first, stop))
    return [(first, stop) for first, stop in left if first < stop]


class OverlapIndex:
    """Finds spans by time without a search through all of them. Answers are positions in the given order."""

    def __init__(self, spans: Iterable[tuple[float, float]]) -> None:
        self._spans = list(spans)
        self._order = sorted(range(len(self._spans)), key=lambda at: self._spans[at][0])
        self._starts = [self._spans[at][0] for at in self._order]
        self._reached = list(accumulate((self._spans[at][1] for at in self._order), max))

    def overlapping(self, start: float, end: float) -> list[int]:
        """The spans that share more than an edge with this one, by their starts."""
        first, stop = self._bounds(start, end)
        return [at for at in self._order[first:stop] if self._spans[at][1] > start]

    def around(self, start: float, end: float) -> list[int]:
        """Those, and at least the nearest span on each side."""
        first, stop = sorted(self._bounds(start, end))
        before = bisect_left(self._reached, self._reached[first - 1]) if first else 0
        return self._order[before : stop + 1]

    def _bounds(self, start: float, end: float) -> tuple[int, int]:
        return bisect_right(self._reached, start), bisect_left(self._starts, end)
