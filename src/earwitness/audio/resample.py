"""Frames of any format, rate and layout, turned into float blocks at one rate."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple, cast

import av
import numpy as np
from numpy.typing import NDArray

from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.errors import AudioError

BLOCK_S = 2
LOWEST_RATE = 1000
HIGHEST_RATE = 768_000

Piece = av.AudioFrame | float  # a number stands for that many seconds of silence
Repair = Callable[[NDArray[Any]], NDArray[Any]]


class Block(NamedTuple):
    samples: Floats  # (samples, channels)
    layout: str  # FFmpeg's name for the channels that the frames had


class _Setup(NamedTuple):
    format: str
    layout: str
    rate: int


def check_rate(rate: int) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise AudioError(f"the sample rate must be from {LOWEST_RATE:,} to {HIGHEST_RATE:,} Hz, got {rate:,}")


def resample(
    pieces: Iterable[Piece],
    rate: int = SAMPLE_RATE,
    format: str = "flt",
    layout: str | None = None,
    repair: Repair | None = None,
) -> Iterator[Block]:
    """`repair` sees floating-point samples first, since resampling would spread a bad one over its neighbours."""
    for setup, group in groupby(pieces, _setup):
        if setup is None:
            missing = round(sum(cast(Iterator[float], group)) * rate)
            for done in range(0, missing, BLOCK_S * rate):
                yield Block(np.zeros((min(BLOCK_S * rate, missing - done), 1), np.float32), "mono")
            continue
        check_rate(setup.rate)
        frames = _gathered(cast(Iterator[av.AudioFrame], group))
        if repair and setup.format.startswith(("flt", "dbl")):
            frames = (to_frame(repair(_samples(frame)), frame.rate, frame.layout) for frame in frames)
        if (setup.format, setup.rate, format, layout) == ("s16", rate, "flt", None):
            blocks = (to_float(_samples(frame)) for frame in frames)  # setting up a resampler would take longer
        else:
            blocks = (_samples(frame) for frame in _converted(frames, rate, format, layout))
        for samples in blocks:
            yield Block(samples, setup.layout)


def _setup(piece: Piece) -> _Setup | None:
    return None if isinstance(piece, float) else _Setup(piece.format.name, piece.layout.name, piece.rate)


def _gathered(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Long frames, since a call for each of a codec's own would cost more than the decoding."""
    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        queue.write(frame)
        if queue.samples >= BLOCK_S * frame.rate:
            yield cast(av.AudioFrame, queue.read())
    if queue.samples:
        yield cast(av.AudioFrame, queue.read())


def _converted(frames: Iterable[av.AudioFrame], rate: int, format: str, layout: str | None) -> Iterator[av.AudioFrame]:
    resampler = av.AudioResampler(format, layout, rate, threads=1)
    for frame in frames:
        yield from resampler.resample(frame)
    yield from resampler.resample(None)


def _samples(frame: av.AudioFrame) -> NDArray[Any]:
    array = frame.to_ndarray()
    return array.T if frame.format.is_planar else array.reshape(frame.samples, -1)


def to_float(block: NDArray[Any]) -> Floats:
    """Integers fill their type's range. Nobody records in 64 bits: those are Python's own, and hold 16-bit samples."""
    if block.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(block, np.float32)
    bits = 16 if block.itemsize == 8 else 8 * block.itemsize
    scaled: Floats = np.divide(block, 2.0 ** (bits - 1), dtype=np.float32, order="C")
    return scaled - 1 if block.dtype.kind == "u" else scaled


def to_frame(block: NDArray[Any], rate: int, layout: av.AudioLayout | str | None = None) -> av.AudioFrame:
    """A frame of (samples, channels) floats."""
    format = "flt" if block.dtype == np.float32 else "dbl"
    frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), format, layout or f"{block.shape[1]} channels")
    frame.rate = rate
    return frame
