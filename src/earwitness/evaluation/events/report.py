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
from earwitness.evaluation.events.matching import RULES, Spans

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
    classes, rocs = {}, []
    for label in sorted({label for case in cases for label in case.complete_for}):
        marked = [case for case in cases if label in case.complete_for]
        true, said, scores = _end_to_end(marked, label)
        if not len(true) and not len(said):
            continue
        hours = max(sum(case.duration for case in marked), FRAME_S) / 3600
        figures: dict[str, Any] = {"true": len(true), "said": len(said)}
        for name, count in RULES.items():
            right, found = count(true, said)
            precision, recall = right / max(1, len(said)), found / max(1, len(true))
            f1 = 2 * precision * recall / (precision + recall) if right else 0.0
            figures[name] = {"precision": precision, "recall": recall, "f1": f1}
        figures["false_per_hour"] = (len(said) - RULES["overlap"](true, said)[0]) / hours
        if len(true):
            present = paint(((round(a / FRAME_S), round(b / FRAME_S)) for a, b in true), len(scores))
            figures["frame_ap"] = curves.average_precision(scores, present)
            rocs.append(curves.roc(scores, true, hours))
        classes[label] = figures
    macro = {
        name: {
            key: fmean(c[name][key] for c in classes.values()) if classes else None
            for key in ("precision", "recall", "f1")
        }
        for name in RULES
    }
    return {
        "recordings": len(cases),
        "hours": sum(case.duration for case in cases) / 3600,
        **macro,
        "false_per_hour": sum(c["false_per_hour"] for c in classes.values()),
        "frame_map": fmean(c["frame_ap"] for c in classes.values() if "frame_ap" in c) if rocs else None,
        "psds": curves.psds(rocs) if rocs else None,
        "classes": classes,
    }


def _end_to_end(cases: Sequence[Case], label: str) -> tuple[Spans, Spans, Floats]:
    true: list[tuple[float, float]] = []
    said: list[tuple[float, float]] = []
    scores, offset = [], 0.0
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
    return np.array(join(spans, bridge=-1e-9), float).reshape(-1, 2)
