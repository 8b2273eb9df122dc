"""Calibrating `prob`: among held-out events with a `prob` of 0.8, eight in ten are to be right."""

from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from earwitness.core import taxonomy
from earwitness.detect.events import RULES, Kind
from earwitness.training.detector.hit_counts import ScoredClips

LOWEST_PEAK = 0.3  # of the events that count; few fainter ones are ever reported
LARGEST_OFFSET = 2.0
PRIOR = 5.0  # draws the offset towards 0 where events are few


def fit_offsets(held_out: Iterable[ScoredClips], labels: Collection[str]) -> dict[Kind, float]:
    """One offset for all the classes of a kind, since each has few clips. Only `labels` are judged."""
    thresholds = {label: LOWEST_PEAK for label in labels if label not in taxonomy.IN_ANY_SPEECH}
    peaks: dict[Kind, list[float]] = {kind: [] for kind in RULES}
    right: dict[Kind, list[bool]] = {kind: [] for kind in RULES}
    for scored in held_out:
        for event, is_right in scored.judged(thresholds):
            kind = scored.kinds[event["label"]]
            peaks[kind].append(event["prob"])
            right[kind].append(is_right)
    return {kind: fit_offset(peaks[kind], right[kind]) for kind in RULES}


def fit_offset(peaks: ArrayLike, right: ArrayLike) -> float:
    """What to add to the peaks' logits so that they best predict which events are right."""
    logits = special.logit(np.clip(peaks, 1e-3, 1 - 1e-3))
    signs = np.where(right, 1, -1)

    def loss(offset: float) -> float:
        return float(PRIOR * offset**2 - special.log_expit(signs * (logits + offset)).sum())

    return round(float(optimize.minimize_scalar(loss, bounds=(-LARGEST_OFFSET, LARGEST_OFFSET)).x), 2)
