"""Counting one class's hits. Spans are (start, end) rows in seconds, in order and not overlapping each other."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

Spans = NDArray[np.float64]
COLLAR_S, OFFSET_SHARE = 0.2, 0.2  # as in DCASE task 4
_EPSILON = 1e-6


def covered(spans: Spans, by: Spans) -> NDArray[np.float64]:
    """The seconds of each span that lie inside any span of `by`."""
    if not len(by):
        return np.zeros(len(spans))
    lengths = by[:, 1] - by[:, 0]
    total = np.cumsum(lengths)
    before = np.interp(spans, by.ravel(), np.column_stack([total - lengths, total]).ravel())
    return np.asarray(before[:, 1] - before[:, 0])


def overlap_hits(true: Spans, said: Spans) -> tuple[int, int]:
    """The detections that are right and the references that are found, when any overlap counts."""
    return int((covered(said, true) > _EPSILON).sum()), int((covered(true, said) > _EPSILON).sum())


def iou_hits(true: Spans, said: Spans) -> tuple[int, int]:
    def fits(a: Spans, b: Spans) -> bool:
        return bool(min(a[1], b[1]) - max(a[0], b[0]) >= 0.5 * (max(a[1], b[1]) - min(a[0], b[0])) - _EPSILON)

    return _one_to_one(true, said, fits)


def collar_hits(true: Spans, said: Spans) -> tuple[int, int]:
    def fits(a: Spans, b: Spans) -> bool:
        limits = (COLLAR_S, max(COLLAR_S, OFFSET_SHARE * (a[1] - a[0])))
        return bool((abs(a - b) <= np.add(limits, _EPSILON)).all())

    return _one_to_one(true, said, fits)


def _one_to_one(true: Spans, said: Spans, fits: Callable[[Spans, Spans], bool]) -> tuple[int, int]:
    firsts = np.searchsorted(said[:, 1], true[:, 0] - 2 * COLLAR_S)
    stops = np.searchsorted(said[:, 0], true[:, 1] + 2 * COLLAR_S)
    pairs = [(i, j) for i, span in enumerate(true) for j in range(firsts[i], stops[i]) if fits(span, said[j])]
    if not pairs:
        return 0, 0
    graph = csr_array((np.ones(len(pairs)), np.array(pairs, np.int32).T), (len(true), len(said)))
    matched = int((maximum_bipartite_matching(graph) >= 0).sum())
    return matched, matched


RULES = {"overlap": overlap_hits, "iou": iou_hits, "collar": collar_hits}
