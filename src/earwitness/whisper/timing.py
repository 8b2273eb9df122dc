"""When each token is spoken, from where the decoder looks as it writes."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from earwitness.core.records import SAMPLE_RATE, Flags, Floats
from earwitness.whisper import mel

STEP = 2 * mel.HOP
SMOOTH = 7  # steps
BARRED = 5.0  # the cost of a step where a token cannot be, in standard deviations of attention


def token_times(attention: Sequence[Floats], samples: int) -> NDArray[np.float64]:
    """The second at which each (heads, steps) row's token starts, in audio of so many samples."""
    steps = token_steps([row[:, : max(1, samples // STEP)] for row in attention])
    return steps.astype(np.float64) * (STEP / SAMPLE_RATE)


def token_steps(attention: Sequence[Floats], barred: Flags | None = None) -> NDArray[np.int64]:
    """The step at which each token starts. `barred` is (tokens, steps): where each is known not to be."""
    shares = np.stack(attention)
    shares /= shares.sum(axis=2, keepdims=True) + 1e-20
    shares -= shares.mean(axis=0)
    scores = (shares / (np.sqrt(np.square(shares).mean(axis=0)) + 1e-20)).mean(axis=1)
    padded = np.pad(scores, ((0, 0), (SMOOTH // 2,) * 2), mode="edge")
    smooth = np.sort(np.lib.stride_tricks.sliding_window_view(padded, SMOOTH, axis=1))[:, :, SMOOTH // 2]
    costs = -smooth.astype(np.float64)
    if barred is not None:
        costs[barred] = BARRED
    return best_path(costs)


def best_path(costs: NDArray[np.float64]) -> NDArray[np.int64]:
    """Dynamic time warping: the column at which the cheapest path from corner to corner enters each row."""
    totals = [np.cumsum(costs[0])]
    entries = []  # for each later row and column: the cost of entering there, less the row's costs to the left
    for row in costs[1:]:
        along = np.cumsum(row)
        entries.append(np.minimum(totals[-1], np.r_[np.inf, totals[-1][:-1]]) - along + row)
        totals.append(along + np.minimum.accumulate(entries[-1]))
    starts = np.zeros(len(costs), np.int64)
    column = costs.shape[1] - 1
    for row in range(len(costs) - 1, 0, -1):
        column = int(entries[row - 1][: column + 1].argmin())
        starts[row] = column
        above = totals[row - 1]
        if column > 0 and above[column - 1] <= above[column]:
            column -= 1  # the path came in diagonally
    return starts
