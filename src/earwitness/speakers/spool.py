"""A recording's samples in a temporary file, so that any stretch can be read and memory does not grow."""

import tempfile
from collections.abc import Iterable
from typing import Self

import numpy as np

from earwitness.core.records import SAMPLE_RATE, Floats

_BYTES = 4  # of a sample
_IN_MEMORY_S = 600


class Spool:
    def __init__(self, blocks: Iterable[Floats]) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY_S * SAMPLE_RATE * _BYTES)  # noqa: SIM115
        for block in blocks:
            self._file.write(block.astype(np.float32, copy=False).tobytes())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def read(self, start: float, end: float) -> Floats:
        first, stop = (max(0, round(time * SAMPLE_RATE)) for time in (start, end))
        self._file.seek(first * _BYTES)
        return np.frombuffer(self._file.read(max(0, stop - first) * _BYTES), np.float32)
