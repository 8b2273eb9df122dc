"""Per-class and macro figures for a set of recordings."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from earwitness.audio.levels import FRAME_S
from earwitness.core.intervals import join, paint
from earwitness.core.records import Event, Floats
from earwitness.corpus.manifest import Timed
from earwitness.evaluation.events import curves
from earwitness.evaluation.events.matching import RULES, Spans, as_spans, overlap_hits

_GAP = 25  # frames between recordings laid end to end: wider than any tolerance


@dataclass(frozen=True)
class Case:
    """One recording. Without frame `scores`, each detection's `prob` stands for its frames."""

    duration: float
    true: list[Timed]
    said: list[Event]
    complete_for: frozenset[str]
    scores: dict[str, Floats] | None = None


def report(cases: Sequence[Case]) -> dict[str, Any]:
    """A class is scored on the recordings that mark it completely, and left out only if neither side has it."""
    classes = {}
    rocs = []
    for label in sorted({label for case in cases for label in case.complete_for}):
        marked = [case for case in cases if label in case.complete_for]
        true, said, scores = _end_to_end(marked, label)
        if not len(true) and not len(said):
            continue
        hours = max(sum(case.duration for case in marked), FRAME_S) / 3600
        classes[label] = _event_figures(true, said, hours)
        if len(true):
            present = paint(((round(start / FRAME_S), round(end / FRAME_S)) for start, end in true), len(scores))
            classes[label]["frame_ap"] = curves.average_precision(scores, present)
            rocs.append(curves.roc(scores, true, hours))

    summary: dict[str, Any] = {"recordings": len(cases), "hours": sum(case.duration for case in cases) / 3600}
    for rule in RULES:
        of_rule = [figures[rule] for figures in classes.values()]
        summary[rule] = {key: _mean([each[key] for each in of_rule]) for key in ("precision", "recall", "f1")}
    return summary | {
        "false_per_hour": sum(figures["false_per_hour"] for figures in classes.values()),
        "frame_map": _mean([figures["frame_ap"] for figures in classes.values() if "frame_ap" in figures]),
        "psds": curves.psds(rocs) if rocs else None,
        "classes": classes,
    }


def _event_figures(true: Spans, said: Spans, hours: float) -> dict[str, Any]:
    figures: dict[str, Any] = {"true": len(true), "said": len(said)}
    for rule, count_hits in RULES.items():
        right, found = count_hits(true, said)
        precision = right / max(1, len(said))
        recall = found / max(1, len(true))
        f1 = 2 * precision * recall / (precision + recall) if right else 0.0
        figures[rule] = {"precision": precision, "recall": recall, "f1": f1}
    overlapping, _ = overlap_hits(true, said)
    figures["false_per_hour"] = (len(said) - overlapping) / hours
    return figures


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _end_to_end(cases: Sequence[Case], label: str) -> tuple[Spans, Spans, Floats]:
    true: list[tuple[float, float]] = []
    said: list[tuple[float, float]] = []
    scores = []
    offset = 0.0
    for case in cases:
        marks = [(start, end) for name, start, end in case.true if name == label and start < end]
        events = [event for event in case.said if event["label"] == label]
        length = max([case.duration, *(end for _, end in marks), *(event["end"] for event in events)])
        curve = np.zeros(int(length / FRAME_S) + _GAP, np.float32)
        if case.scores is None:
            for event in events:
                curve[round(event["start"] / FRAME_S) : round(event["end"] / FRAME_S)] = event["prob"]
        elif label in case.scores:
            curve[: len(case.scores[label])] = case.scores[label]
        true += [(offset + start, offset + end) for start, end in marks]
        said += [(offset + event["start"], offset + event["end"]) for event in events]
        scores.append(curve)
        offset += len(curve) * FRAME_S
    return _apart(true), _apart(said), np.concatenate(scores)


def _apart(spans: list[tuple[float, float]]) -> Spans:
    """Overlapping marks of one class are one event; marks that only touch stay two."""
    return as_spans(join(spans, bridge=-1e-9))
