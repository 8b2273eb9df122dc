"""A stretch of a recording, as a manifest's `offset` and `duration` give it."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from numpy.typing import NDArray

from earwitness.errors import AudioError

MARGIN_S = 1  # read on each side of a part, so that the resampler's edges lie outside it


class Part(msgspec.Struct, frozen=True):
    """`duration` seconds from `offset`, or all that follows it. A part that overruns its recording ends with it."""

    offset: float = 0.0
    duration: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.offset < math.inf:
            raise AudioError(f"the offset must be seconds from 0 up, got {self.offset}")
        if self.duration is not None and not 0 < self.duration < math.inf:
            raise AudioError(f"the duration must be seconds above 0, got {self.duration}")

    @property
    def read_from(self) -> int:
        """A whole second, where the samples of every rate coincide."""
        return max(0, math.floor(self.offset) - MARGIN_S)

    @property
    def read_until(self) -> float:
        if self.duration is None:
            return math.inf
        return self.offset + self.duration + MARGIN_S

    def length_in(self, whole_s: float) -> float:
        """Seconds of this part in a recording of that length."""
        return min(max(0.0, whole_s - self.offset), self.duration or math.inf)

    def cut(self, blocks: Iterable[NDArray[Any]], rate: int, first_s: int = 0) -> Iterator[NDArray[Any]]:
        """The part's samples, out of blocks that begin at `first_s`."""
        first = round(self.offset * rate)
        stop = None if self.duration is None else first + round(self.duration * rate)
        position = first_s * rate
        for block in blocks:
            kept = block if stop is None else block[: max(0, stop - position)]
            kept = kept[max(0, first - position) :]
            position += len(block)
            if len(kept):
                yield kept
        if self.offset and position <= first:
            raise AudioError(f"the offset of {self.offset:g} s lies past the end of the audio")
