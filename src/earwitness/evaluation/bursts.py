"""Scoring located and named bursts against references, and sweeping the locator's settings."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any

import numpy as np

from earwitness.audio import Recording
from earwitness.bursts.cuts import cut_out
from earwitness.bursts.lexicon import NO_BURST
from earwitness.bursts.pipeline import VocalBurstPipeline
from earwitness.bursts.spans import Settings
from earwitness.core import taxonomy
from earwitness.core.intervals import join
from earwitness.errors import AudioError
from earwitness.evaluation.events.cases import Reference
from earwitness.evaluation.events.matching import Spans, covered, iou_hits

THRESHOLDS, MERGE_GAPS, MIN_DURS = np.arange(2, 10) / 10, (0.1, 0.2, 0.3, 0.4), (0.1, 0.2, 0.3, 0.5)


@dataclass(frozen=True)
class _Truth:
    """Speech alone has no labelled sound at all."""

    events: list[tuple[str, float, float]]
    spans: Spans
    ignored: Spans
    speech_alone: bool

    @classmethod
    def of(cls, reference: Reference, ignore: Collection[str]) -> "_Truth":
        vocal = [event for event in reference.events if taxonomy.is_vocal_class(event[0])]
        kept = [event for event in vocal if event[0] not in ignore]
        spans, ignored = (_array(join((a, b) for _, a, b in part)) for part in (kept, set(vocal) - set(kept)))
        return cls(kept, spans, ignored, speech_alone=not reference.events)

    def count(self, found: Sequence[tuple[float, float]], duration: float) -> Counter[str]:
        said = _array(found)
        said = said[covered(said, self.ignored) == 0]
        if self.speech_alone:
            return Counter(false=len(said), speech_ms=round(1000 * duration))
        return Counter(true=len(self.spans), said=len(said), hits=iou_hits(self.spans, said)[0])


def _array(spans: Sequence[tuple[float, float]]) -> Spans:
    return np.array(spans, float).reshape(-1, 2)


def _ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 3) if whole else None


def _figures(n: Counter[str]) -> dict[str, float | None]:
    return {
        "f1": _ratio(2 * n["hits"], n["true"] + n["said"]),
        "precision": _ratio(n["hits"], n["said"]),
        "recall": _ratio(n["hits"], n["true"]),
        "false_per_min": _ratio(n["false"], n["speech_ms"] / 60_000),
    }


def score(references: Sequence[Reference], pipeline: VocalBurstPipeline, ignore: Collection[str]) -> dict[str, Any]:
    """The locator alone at every setting, best first, and the pipeline as it is set. Hits need an IoU of 0.5."""
    locator = pipeline.locator
    grid = [Settings(float(t), gap, least) for t, gap, least in product(THRESHOLDS, MERGE_GAPS, MIN_DURS)]
    swept = {settings: Counter[str]() for settings in (*grid, pipeline.settings)}
    whole: Counter[str] = Counter()
    for reference in references:
        truth = _Truth.of(reference, ignore)
        try:
            recording = Recording(reference.audio)
            curve = locator.curve(recording)
        except AudioError as error:
            raise AudioError(f"{reference.audio}: {error}") from error
        found = {s: [(x["start"], x["end"]) for x in locator.spans(curve, recording.duration, s)] for s in swept}
        counted = {spans: truth.count(spans, recording.duration) for spans in set(map(tuple, found.values()))}
        for settings, counts in swept.items():
            counts.update(counted[tuple(found[settings])])
        spans = found[pipeline.settings]
        namings = pipeline.namer.classify(cut_out(recording.again(), spans), pipeline.gate)
        named = [(naming["label"], span) for naming, span in zip(namings, spans, strict=True)]
        whole.update(
            truth.count([span for label, span in named if label not in (NO_BURST, *ignore)], recording.duration)
        )
        for (label, span), (right, *place) in product(named, truth.events):
            if iou_hits(_array([span]), np.array([place]))[0]:
                whole.update(located=1, kept=label != NO_BURST, named=label == right)
    table = [asdict(settings) | _figures(counts) for settings, counts in swept.items()]
    return {
        "locator": asdict(pipeline.settings) | _figures(swept[pipeline.settings]),
        "pipeline": _figures(whole)
        | {"kept": _ratio(whole["kept"], whole["located"]), "named_right": _ratio(whole["named"], whole["kept"])},
        "sweep": sorted(table, key=lambda row: (-(row["f1"] or 0), row["false_per_min"] or 0)),
    }
