"""Runs of frames, as half-open (first, stop) pairs."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from earwitness.records import Flags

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
