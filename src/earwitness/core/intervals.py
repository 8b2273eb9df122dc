"""Runs of frames, as half-open (first, stop) pairs."""

from bisect import bisect_right
from collections.abc import Iterable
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


def touches(joined: list[tuple[N, N]], first: N, stop: N) -> bool:
    """Whether any of the spans that `join` gave overlaps this one."""
    index = bisect_right(joined, first, key=lambda span: span[1])
    return index < len(joined) and joined[index][0] < stop
