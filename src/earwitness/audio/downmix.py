"""Several channels as one."""

from collections.abc import Callable

import numpy as np

from earwitness.core.records import Floats

SURROUND_WEIGHT = 0.3  # of all the other channels together, where the centre has 1


def downmix(block: Floats, centre: int | None, warn: Callable[[str], None]) -> Floats:
    """The mean of (samples, channels) or, where there is a `centre` channel for dialogue, mostly that one."""
    if block.shape[1] == 1:
        return block[:, 0]
    channels = np.ascontiguousarray(block.T)
    if centre is not None:
        others = np.delete(channels, centre, axis=0).mean(axis=0)
        return np.asarray((channels[centre] + SURROUND_WEIGHT * others) / (1 + SURROUND_WEIGHT))
    mix: Floats = channels.mean(axis=0)
    power = np.square(channels).mean(axis=1)
    # Unrelated channels leave 1/N of their mean power in the mix; under half of that, they cancel.
    if np.square(mix).mean() < 0.5 * power.mean() / len(channels):
        warn("the channels cancel each other (opposite phase): using one channel where they do")
        mix = channels[np.argmax(power > 0.5 * power.max())]
    return mix
