"""Samples that a program hands over: arrays, lists and tensors."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earwitness.audio.resample import BLOCK_S, to_float
from earwitness.errors import AudioError, error_line

MOST_CHANNELS = 64


def as_array(source: Any) -> NDArray[Any]:
    """Numbers with one or two axes. A PyTorch tensor is known by its methods, so that PyTorch is never imported."""
    try:
        if hasattr(source, "detach"):
            source = source.detach().cpu()
            if source.is_floating_point():
                source = source.float()
        array = np.asarray(source)
    except (ValueError, TypeError, RuntimeError) as error:
        raise AudioError(f"this {type(source).__name__} cannot be read as samples: {error_line(error)}") from error
    if array.dtype.name == "bfloat16":
        array = array.astype(np.float32)
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiu":
        given = f"{array.dtype} of shape {array.shape}" if array.ndim else f"a {type(source).__name__}"
        raise AudioError(f"expected numbers with one or two axes, got {given}")
    return array


def whole_recording(source: Any) -> NDArray[Any]:
    """Its shorter axis is the channels, and 64-bit integers that overflow 16 bits are taken for 32-bit samples."""
    array = as_array(source)
    if array.dtype == np.int64 and not _fits(array, np.int16):
        array = array.astype(np.int32) if _fits(array, np.int32) else array / 2.0**63
    if array.ndim == 2 and array.shape[0] < array.shape[1]:
        return array.T
    return array


def float_blocks(arrays: Iterable[Any], rate: int) -> Iterator[NDArray[Any]]:
    """Blocks of (samples, channels) from consecutive arrays, each of that shape or (samples,)."""
    step = BLOCK_S * rate
    for array in map(as_array, arrays):
        if not array.size:
            continue
        table = array.reshape(len(array), -1)
        if table.shape[1] > MOST_CHANNELS:
            raise AudioError(f"an array of shape {array.shape} has more than {MOST_CHANNELS} channels")
        for first in range(0, len(table), step):
            yield to_float(table[first : first + step])


def _fits(array: NDArray[Any], kind: type[np.integer[Any]]) -> bool:
    return bool(np.iinfo(kind).min <= array.min(initial=0) and array.max(initial=0) <= np.iinfo(kind).max)
