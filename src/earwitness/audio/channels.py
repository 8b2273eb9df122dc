"""Which of a recording's channels are copies of another, as in mono that was saved as stereo."""

from collections.abc import Callable

import numpy as np

from earwitness.audio.levels import FRAME, SILENCE, frame_power
from earwitness.audio.recording import Recording
from earwitness.core.intervals import runs
from earwitness.core.records import Floats

ACTIVE_DB = 32  # frames within this of a channel's loud ones are compared
ALIKE_DB = 4  # beyond one gain for the whole channel
MOST_UNLIKE = 0.01  # the share of frames, for codecs and for microphones side by side
LONGEST_UNLIKE = 3  # frames in a row: any more could be a word that only one channel has


def distinct_channels(open_channel: Callable[[int], Recording]) -> list[int]:
    """The channels whose level does not rise and fall just as an earlier one's does."""
    first = open_channel(0)
    levels = {0: _decibels(first)}
    for channel in range(1, first.channels):
        own = _decibels(open_channel(channel))
        if not any(_are_alike(own, other) for other in levels.values()):
            levels[channel] = own
    return list(levels)


def _decibels(recording: Recording) -> Floats:
    held, powers = np.zeros(0, np.float32), [np.zeros(0, np.float32)]
    for block in recording:
        held = np.concatenate([held, block])
        powers.append(frame_power(held))
        held = held[len(powers[-1]) * FRAME :]
    return np.asarray(10 * np.log10(np.concatenate(powers) + SILENCE))


def _are_alike(one: Floats, other: Floats) -> bool:
    if not len(one):
        return True
    active = (one > np.quantile(one, 0.99) - ACTIVE_DB) | (other > np.quantile(other, 0.99) - ACTIVE_DB)
    difference = one - other
    unlike = active & (np.abs(difference - np.median(difference[active])) > ALIKE_DB)
    longest = max((stop - first for first, stop in runs(unlike)), default=0)
    return bool(unlike.sum() <= MOST_UNLIKE * active.sum()) and longest <= LONGEST_UNLIKE
