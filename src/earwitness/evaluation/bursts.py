"""Scoring located and named bursts against references, and sweeping the locator's settings."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from earwitness.audio import Recording
from earwitness.bursts.cuts import cut_out
from earwitness.bursts.lexicon import NO_BURST
from earwitness.bursts.pipeline import VocalBurstPipeline
from earwitness.bursts.spans import Settings
from earwitness.core import taxonomy
from earwitness.core.class_names import resolve_class
from earwitness.core.intervals import OverlapIndex, join
from earwitness.corpus.audio_files import naming_audio
from earwitness.evaluation.events.matching import as_spans, covered, iou_hits, within_iou
from earwitness.evaluation.references import Reference, read_references

THRESHOLDS = np.arange(2, 10) / 10
MERGE_GAPS = (0.1, 0.2, 0.3, 0.4)
MIN_DURS = (0.1, 0.2, 0.3, 0.5)

Located = tuple[tuple[float, float], ...]


def evaluate_bursts(
    reference: Path, *, model: str | None = None, ignore: Iterable[str] = (), split: str = "dev"
) -> dict[str, Any]:
    ignored = [resolve_class(name) for name in ignore]
    return score(read_references(reference, split), VocalBurstPipeline(model, captioner=None), ignored)


def score(references: Sequence[Reference], pipeline: VocalBurstPipeline, ignore: Collection[str]) -> dict[str, Any]:
    """The locator alone at every setting, best first, and the pipeline as it is set. Hits need an IoU of 0.5."""
    grid = [Settings(float(threshold), *rest) for threshold, *rest in product(THRESHOLDS, MERGE_GAPS, MIN_DURS)]
    swept = {settings: Counter[str]() for settings in (*grid, pipeline.settings)}
    with_namer: Counter[str] = Counter()
    for reference in references:
        with naming_audio(reference.audio):
            recording = Recording(reference.audio)
            curve = pipeline.locator.curve(recording)
        truth = _Truth(reference, recording.duration, ignore)
        located: dict[Settings, Located] = {}
        for settings in swept:
            spans = pipeline.locator.spans(curve, recording.duration, settings)
            located[settings] = tuple((span["start"], span["end"]) for span in spans)
        counted = {bursts: truth.count(bursts) for bursts in set(located.values())}  # many settings give the same
        for settings, counts in swept.items():
            counts.update(counted[located[settings]])

        bursts = located[pipeline.settings]
        namings = pipeline.namer.classify(cut_out(recording.again(), bursts), pipeline.gate)
        named = [(naming["label"], burst) for naming, burst in zip(namings, bursts, strict=True)]
        with_namer.update(truth.count([burst for label, burst in named if label not in (NO_BURST, *ignore)]))
        with_namer.update(truth.count_names(named))

    sweep = [asdict(settings) | _figures(counts) for settings, counts in swept.items()]
    names = {
        "kept": _ratio(with_namer["kept"], with_namer["located"]),
        "named_right": _ratio(with_namer["named_right"], with_namer["kept"]),
    }
    return {
        "locator": asdict(pipeline.settings) | _figures(swept[pipeline.settings]),
        "pipeline": _figures(with_namer) | names,
        "sweep": sorted(sweep, key=lambda row: (-(row["f1"] or 0), row["false_per_min"] or 0)),
    }


class _Truth:
    """One recording's vocal sounds."""

    def __init__(self, reference: Reference, duration: float, ignore: Collection[str]) -> None:
        vocal = [event for event in reference.events if taxonomy.is_vocal_class(event[0])]
        self._events = [(label, (start, end)) for label, start, end in vocal if label not in ignore]
        self._spans = as_spans(join(span for _, span in self._events))
        self._ignored = as_spans(join((start, end) for label, start, end in vocal if label in ignore))
        self._is_plain_speech = not reference.events
        self._duration = duration

    def count(self, bursts: Sequence[tuple[float, float]]) -> Counter[str]:
        said = as_spans(bursts)
        said = said[covered(said, self._ignored) == 0]
        if self._is_plain_speech:
            return Counter(false=len(said), speech_ms=round(1000 * self._duration))
        hits, _ = iou_hits(self._spans, said)
        return Counter(true=len(self._spans), said=len(said), hits=hits)

    def count_names(self, named: Sequence[tuple[str, tuple[float, float]]]) -> Counter[str]:
        """What the namer made of the bursts that were located rightly."""
        index = OverlapIndex(span for _, span in self._events)
        counts: Counter[str] = Counter()
        for label, burst in named:
            for position in index.overlapping(*burst):
                true_label, true_span = self._events[position]
                if not within_iou(true_span, burst):
                    continue
                counts["located"] += 1
                if label != NO_BURST:
                    counts["kept"] += 1
                if label == true_label:
                    counts["named_right"] += 1
        return counts


def _figures(counts: Counter[str]) -> dict[str, float | None]:
    return {
        "f1": _ratio(2 * counts["hits"], counts["true"] + counts["said"]),
        "precision": _ratio(counts["hits"], counts["said"]),
        "recall": _ratio(counts["hits"], counts["true"]),
        "false_per_min": _ratio(counts["false"], counts["speech_ms"] / 60_000),
    }


def _ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 3) if whole else None
