"""Measures of one class's frame scores over all thresholds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from earwitness.audio.levels import FRAME_S
from earwitness.core.intervals import runs
from earwitness.core.records import Flags, Floats
from earwitness.evaluation.events.matching import Spans, as_spans, covered

THRESHOLDS = (np.arange(100) + 0.5) / 100
INTERSECTION, MOST_FALSE_PER_HOUR = 0.7, 100.0  # DCASE's first scenario, PSDS1

Roc = tuple[NDArray[np.float64], NDArray[np.float64]]


def average_precision(scores: Floats, present: Flags) -> float:
    """Frames with equal scores enter together. Those that score 0 were never detected."""
    order = np.argsort(-scores)[: np.count_nonzero(scores)]
    if not len(order):
        return 0.0
    last_of_ties = np.flatnonzero(np.diff(scores[order], append=-1))
    hits = np.cumsum(present[order])[last_of_ties]
    return float((np.diff(hits, prepend=0) * hits / (last_of_ties + 1)).sum() / max(1, present.sum()))


def roc(scores: Floats, true: Spans, hours: float) -> Roc:
    """False detections an hour, and the share of references found, at each threshold."""
    rates = []
    shares = []
    for threshold in THRESHOLDS:
        said = as_spans(runs(scores > threshold)) * FRAME_S
        right = covered(said, true) >= INTERSECTION * np.diff(said)[:, 0] - 1e-6
        rates.append((~right).sum() / hours)
        shares.append((covered(true, said[right]) >= INTERSECTION * np.diff(true)[:, 0] - 1e-6).mean())
    return np.array(rates), np.array(shares)


def psds(curves: Sequence[Roc]) -> float:
    """The polyphonic sound detection score: the area under the classes' mean ROC less its standard deviation."""
    steps = np.unique(np.concatenate([[0, MOST_FALSE_PER_HOUR], *(rates for rates, _ in curves)]))
    steps = steps[steps <= MOST_FALSE_PER_HOUR]
    best = np.array([np.where(rates <= steps[:, None], shares, 0).max(axis=1) for rates, shares in curves])
    effective = np.maximum(0, best.mean(axis=0) - best.std(axis=0))
    return float((effective[:-1] * np.diff(steps)).sum() / MOST_FALSE_PER_HOUR)
