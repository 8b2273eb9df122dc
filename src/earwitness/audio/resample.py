"""Frames of any format, rate and layout, turned into float blocks at one rate."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, cast

import av
import numpy as np
from numpy.typing import ArrayLike, NDArray

from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.errors import AudioError

BLOCK_S = 2
MOST_CHANNELS = 64


def resample(
    pieces: Iterable[av.AudioFrame | float], rate: int = SAMPLE_RATE, format: str = "flt", layout: str | None = None
) -> Iterator[Floats]:
    """Blocks of (samples, channels). A number among the frames stands for that many seconds of silence."""
    for setup, group in groupby(pieces, _setup):
        if setup is None:
            missing = round(sum(p for p in group if isinstance(p, float)) * rate)
            for done in range(0, missing, BLOCK_S * rate):
                yield np.zeros((min(BLOCK_S * rate, missing - done), 1), np.float32)
        else:
            yield from _resample_alike((p for p in group if not isinstance(p, float)), rate, format, layout)


def _setup(piece: av.AudioFrame | float) -> tuple[str, str, int] | None:
    return None if isinstance(piece, float) else (piece.format.name, piece.layout.name, piece.rate)


def _resample_alike(
    frames: Iterable[av.AudioFrame], rate: int = SAMPLE_RATE, format: str = "flt", layout: str | None = None
) -> Iterator[Floats]:
    resampler = av.AudioResampler(format, layout, rate, threads=1)

    def convert(frame: av.AudioFrame | None) -> Iterator[Floats]:
        if frame is not None and (frame.rate, format, layout) == (rate, "flt", None) and frame.format.name == "s16":
            yield _to_float(frame.to_ndarray().reshape(frame.samples, -1))  # setting up a resampler takes longer
            return
        for out in resampler.resample(frame):
            yield cast(Floats, out.to_ndarray()).reshape(out.samples, -1)

    queue = av.AudioFifo()  # a call per codec frame would cost more than the decoding
    for frame in frames:
        frame.pts = None
        queue.write(frame)
        if queue.samples >= BLOCK_S * frame.rate:
            yield from convert(queue.read())
    if queue.samples:
        yield from convert(queue.read())
    yield from convert(None)


def by_channel(source: ArrayLike) -> NDArray[Any]:
    """Of a whole recording's two axes, the shorter one is the channels."""
    array = np.asarray(source)
    return array.T if array.ndim == 2 and array.shape[0] < array.shape[1] else array


def array_blocks(arrays: Iterable[ArrayLike], rate: int) -> Iterator[Floats]:
    """The same blocks from consecutive arrays, each (samples,) or (samples, channels)."""
    if not 1000 <= rate <= 768_000:
        raise AudioError(f"the sample rate must be from 1,000 to 768,000 Hz, got {rate}")
    blocks = (block for array in arrays for block in _blocks(np.asarray(array), BLOCK_S * rate))
    yield from blocks if rate == SAMPLE_RATE else resample(to_frame(block, rate) for block in blocks)


def _blocks(array: NDArray[Any], step: int) -> Iterator[Floats]:
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiu":
        raise AudioError(f"expected numbers with one or two axes, got {array.dtype} of shape {array.shape}")
    table = array[:, None] if array.ndim == 1 else array
    if array.size and table.shape[1] > MOST_CHANNELS:
        raise AudioError(f"an array of shape {array.shape} has more than {MOST_CHANNELS} channels")
    return (_to_float(table[first : first + step]) for first in range(0, len(table) * bool(array.size), step))


def _to_float(block: NDArray[Any]) -> Floats:
    if block.dtype.kind == "f":
        return np.ascontiguousarray(block, np.float32)
    half_range = 2.0 ** (8 * block.itemsize - 1)
    scaled: Floats = np.divide(block, half_range, dtype=np.float32, order="C")
    return scaled - 1 if block.dtype.kind == "u" else scaled


def to_frame(block: NDArray[Any], rate: int, layout: str | None = None) -> av.AudioFrame:
    """A frame of (samples, channels) floats."""
    format = "flt" if block.dtype == np.float32 else "dbl"
    frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), format, layout or f"{block.shape[1]} channels")
    frame.rate = rate
    return frame
