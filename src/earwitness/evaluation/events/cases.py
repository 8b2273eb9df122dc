"""Pairing references with saved results, or with a detector's."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earwitness.audio import Recording
from earwitness.core import taxonomy
from earwitness.core.class_names import ClassMapper
from earwitness.corpus.label_files import LabelFiles, read_label_folder, united
from earwitness.corpus.manifest import Timed, read_manifest
from earwitness.detect.detector import Detector
from earwitness.errors import AudioError, EarwitnessError
from earwitness.evaluation.events.report import Case
from earwitness.files.media import is_media
from earwitness.files.pairing import NameIndex
from earwitness.formats.results import read_results
from earwitness.merge.result import Result

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reference:
    audio: Path
    events: list[Timed]
    complete_for: frozenset[str]


def read_references(path: Path, split: str) -> list[Reference]:
    """A manifest's reliable timed clips and plain speech, or the recordings of a label file or a folder of them."""
    if path.suffix.lower() in (".jsonl", ".json"):
        absent = frozenset(taxonomy.CLASSES) - taxonomy.IN_ANY_SPEECH
        references = [
            Reference(
                Path(r.audio), r.events, frozenset(r.complete_for) - {taxonomy.SPEECH} if r.kind == "strong" else absent
            )
            for r in read_manifest(path)
            if r.split == split and r.reliable and r.kind in ("strong", "speech")
        ]
    else:
        references = _from_label_files(path)
    if not references:
        raise EarwitnessError(f"{path} has no reliable clip of kind 'strong' or 'speech' in split {split!r}")
    return references


def _from_label_files(path: Path) -> list[Reference]:
    files, labels = LabelFiles(), ClassMapper(keep=True)
    if path.is_dir():
        files = read_label_folder(path, lambda name: not name.endswith(".limits"))
    else:
        files.add(path)
    beside = {
        folder: _recordings_in(folder) for folder in {(file.parent / name).parent for file, name, _ in files.found}
    }
    sources = defaultdict(list)
    for file, name, events in files.found:
        audio = file.parent / name
        sources[audio if is_media(audio) else beside[audio.parent].get(audio.name, audio)].append((file, events))
    table = {audio: [(str(labels(n)), a, b) for n, a, b in united(found)] for audio, found in sources.items()}
    named = {label for events in table.values() for label, _, _ in events} | {str(labels(n)) for n in files.marked}
    if not named:
        raise EarwitnessError(f"{path} names no class: it needs labels, or a tier that is named after one")
    if labels.unmapped:
        log.warning("scored under their own names, which are no built-in class: %s", ", ".join(labels.unmapped))
    return [Reference(audio, events, frozenset(named - {taxonomy.SPEECH})) for audio, events in table.items()]


def _recordings_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*")) if is_media(path)}


def with_results(references: list[Reference], path: Path) -> Iterator[Case]:
    """A result belongs to the reference whose path ends most like its own. A missing one is an error."""
    results = {outcome.file or "": outcome for outcome in read_results(path, words=False)}
    names = NameIndex(results)
    for reference in references:
        result = results.get(names.only(str(reference.audio)) or "")
        if not isinstance(result, Result):
            raise EarwitnessError(f"{path} has no events for {reference.audio.name}: run `earwitness detect` on it")
        yield Case(result.duration, reference.events, result.events, reference.complete_for)


def with_detector(references: list[Reference], detector: Detector) -> Iterator[Case]:
    for reference in references:
        try:
            recording = Recording(reference.audio)
            scan = detector.scan(recording)
            probs = [stretch.classes for stretch in scan]
        except AudioError as error:
            raise AudioError(f"{reference.audio}: {error}") from error
        result = detector.result(recording, scan.events)
        scores = dict(zip(detector.classes, np.concatenate(probs).T, strict=False)) if probs else {}
        yield Case(result.duration, reference.events, result.events, reference.complete_for, scores)
