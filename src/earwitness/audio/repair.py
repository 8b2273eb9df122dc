"""Taking out floating-point samples that are damage, not sound. One would set the level for the whole recording."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

HIGHEST_USUAL = 8.0  # 18 dB over full scale: nothing under it is touched
SPIKE_RATIO = 30  # over the samples round it
BURST_RATIO = 100_000  # over its whole block, or over full scale if that is more
_TILE = 128


def repaired(block: NDArray[Any], warn: Callable[[str], None]) -> NDArray[Any]:
    """(samples, channels), with silence in place of wild values. Audio that is merely scaled up stays as it is."""
    if block.max(initial=0) <= HIGHEST_USUAL and block.min(initial=0) >= -HIGHEST_USUAL:
        return block
    if not np.isfinite(block).all():
        warn("samples that are not finite numbers count as silence")
        block = np.nan_to_num(block, posinf=0, neginf=0)
    size = np.abs(block)
    audible = size[size > 0]
    typical = max(1.0, float(np.median(audible))) if len(audible) else 1.0
    wild = (size > HIGHEST_USUAL) & (size / SPIKE_RATIO > _surroundings(size))
    wild |= size / BURST_RATIO > typical
    if not wild.any():
        return block
    warn("samples far beyond the rest of the audio count as silence")
    return np.where(wild, 0, block)


def _surroundings(size: NDArray[Any]) -> NDArray[Any]:
    """For each sample, the highest upper quartile of its own tile and the two beside it. A real sound fills those."""
    padded = np.pad(size, ((_TILE, _TILE + -len(size) % _TILE), (0, 0)))
    tiles = padded.reshape(-1, _TILE, size.shape[1])
    quartiles = np.partition(tiles, 3 * _TILE // 4, axis=1)[:, 3 * _TILE // 4]
    highest = np.max([quartiles[:-2], quartiles[1:-1], quartiles[2:]], axis=0)
    return np.asarray(highest.repeat(_TILE, axis=0)[: len(size)])
