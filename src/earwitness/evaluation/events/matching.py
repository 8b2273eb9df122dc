"""Counting one class's hits. Spans are (start, end) rows in seconds, in order and not overlapping each other."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

Spans = NDArray[np.float64]
COLLAR_S, OFFSET_SHARE = 0.2, 0.2  # as in DCASE task 4
LOWEST_IOU = 0.5
_EPSILON = 1e-6


def as_spans(pairs: Sequence[tuple[float, float]]) -> Spans:
    return np.array(pairs, float).reshape(-1, 2)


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
    return _one_to_one(true, said, within_iou)


def collar_hits(true: Spans, said: Spans) -> tuple[int, int]:
    return _one_to_one(true, said, within_collar)


def within_iou(true: Sequence[float], said: Sequence[float]) -> bool:
    intersection = min(true[1], said[1]) - max(true[0], said[0])
    union = max(true[1], said[1]) - min(true[0], said[0])
    return intersection >= LOWEST_IOU * union - _EPSILON


def within_collar(true: Sequence[float], said: Sequence[float]) -> bool:
    offset_collar = max(COLLAR_S, OFFSET_SHARE * (true[1] - true[0]))
    return abs(true[0] - said[0]) <= COLLAR_S + _EPSILON and abs(true[1] - said[1]) <= offset_collar + _EPSILON


def _one_to_one(true: Spans, said: Spans, fits: Callable[[Sequence[float], Sequence[float]], bool]) -> tuple[int, int]:
    """Each reference takes the first free detection that fits.

    No matching is larger, because two pairs that cross in time also fit the other way round.
    """
    firsts = np.searchsorted(said[:, 1], true[:, 0] - 2 * COLLAR_S)
    stops = np.searchsorted(said[:, 0], true[:, 1] + 2 * COLLAR_S)
    detections = said.tolist()
    taken = set()
    for span, first, stop in zip(true.tolist(), firsts, stops, strict=True):
        for index in range(first, stop):
            if index not in taken and fits(span, detections[index]):
                taken.add(index)
                break
    return len(taken), len(taken)


RULES = {"overlap": overlap_hits, "iou": iou_hits, "collar": collar_hits}
