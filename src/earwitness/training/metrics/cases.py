"""Pairing references with saved results, or with a detector's."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from earwitness import taxonomy
from earwitness.audio import Recording
from earwitness.detect.detector import Detector
from earwitness.detect.events import Tracker
from earwitness.errors import AudioError, EarwitnessError
from earwitness.inputs import is_media
from earwitness.records import Event
from earwitness.training.event_table import read_event_table
from earwitness.training.labels import Labels
from earwitness.training.manifest import Timed, read_lines, read_manifest, timed
from earwitness.training.metrics.report import Case

IN_ANY_SPEECH = {"breath", "lip_smack"}  # plain speech holds these unmarked

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reference:
    audio: Path
    events: list[Timed]
    complete_for: frozenset[str]


def read_references(path: Path, split: str) -> list[Reference]:
    """A manifest's reliable timed clips and plain speech, or a table's recordings."""
    if path.suffix.lower() in (".jsonl", ".json"):
        absent = frozenset(taxonomy.CLASSES) - IN_ANY_SPEECH
        references = [
            Reference(
                Path(r.audio), r.events, frozenset(r.complete_for) - {taxonomy.SPEECH} if r.kind == "strong" else absent
            )
            for r in read_manifest(path)
            if r.split == split and r.reliable and r.kind in ("strong", "speech")
        ]
    else:
        labels = Labels(keep=True)
        table = {
            name: [(str(labels(n)), a, b) for n, a, b in events] for name, events in read_event_table(path).items()
        }
        named = frozenset(label for events in table.values() for label, _, _ in events) - {taxonomy.SPEECH}
        references = [Reference(path.parent / name, events, named) for name, events in table.items()]
        if labels.unmapped:
            log.warning("scored under their own names, which are no built-in class: %s", ", ".join(labels.unmapped))
    if not references:
        raise EarwitnessError(f"{path} has no reliable clip of kind 'strong' or 'speech' in split {split!r}")
    return references


def with_results(references: list[Reference], path: Path) -> Iterator[Case]:
    """A result belongs to the reference whose path ends most like its own. A missing one is an error."""
    by_stem = defaultdict(list)
    for result in read_lines(path, _result):
        by_stem[_parts(result[0])[0]].append(result)
    for reference in references:
        parts = _parts(reference.audio)
        ranked = sorted(((_shared(parts, _parts(r[0])), r) for r in by_stem[parts[0]]), key=lambda pair: -pair[0])
        if not ranked or ranked[0][1][2] is None:
            raise EarwitnessError(f"{path} has no events for {reference.audio.name}: run `earwitness detect` on it")
        if len(ranked) > 1 and ranked[0][0] == ranked[1][0]:
            raise EarwitnessError(f"{reference.audio.name} could be {ranked[0][1][0]} or {ranked[1][1][0]} in {path}")
        _, duration, events = ranked[0][1]
        yield Case(duration, reference.events, events or [], reference.complete_for)


def with_detector(references: list[Reference], detector: Detector) -> Iterator[Case]:
    for reference in references:
        tracker = Tracker(detector.classes)
        try:
            recording = Recording(reference.audio)
            probs = [stretch.probs for stretch in detector.listen(recording, tracker)]
        except AudioError as error:
            raise AudioError(f"{reference.audio}: {error}") from error
        result = detector.conclude(recording, tracker)
        scores = dict(zip(detector.classes, np.concatenate(probs).T, strict=False)) if probs else {}
        yield Case(result.duration, reference.events, result.events, reference.complete_for, scores)


def _result(record: dict[str, Any]) -> tuple[Path, float, list[Event] | None]:
    if "error" in record:
        return Path(record["file"]), 0.0, None
    spans = [(timed(e["label"], e["start"], e["end"]), float(e.get("prob", 1))) for e in record["events"]]
    events = [Event(label=label, start=start, end=end, prob=prob) for (label, start, end), prob in spans]
    return Path(record["file"]), float(record["duration"]), events


def _parts(path: Path) -> list[str]:
    return [path.stem if is_media(path) else path.name, *reversed(path.parent.parts)]


def _shared(one: list[str], other: list[str]) -> int:
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
