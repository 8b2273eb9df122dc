"""Recordings with their true events: from a manifest, a label file or a folder of label files."""

import logging
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from earwitness.core import taxonomy
from earwitness.core.class_names import ClassMapper
from earwitness.corpus.label_files import LabelFiles, read_label_folder, united
from earwitness.corpus.manifest import Timed, read_manifest, split_name
from earwitness.errors import EarwitnessError
from earwitness.files.media import is_media

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reference:
    audio: Path
    events: list[Timed]
    complete_for: frozenset[str]


def read_references(path: Path, split: str) -> list[Reference]:
    if path.suffix.lower() in (".jsonl", ".json"):
        return _from_manifest(path, split_name(split))
    return _from_label_files(path)


def _from_manifest(path: Path, split: str) -> list[Reference]:
    """Its reliable timed clips and plain speech."""
    absent_from_speech = frozenset(taxonomy.CLASSES) - taxonomy.IN_ANY_SPEECH
    references = []
    for row in read_manifest(path):
        if row.split != split or not row.reliable:
            continue
        if row.kind == "strong":
            references.append(Reference(Path(row.audio), row.events, frozenset(row.complete_for) - {taxonomy.SPEECH}))
        elif row.kind == "speech":
            references.append(Reference(Path(row.audio), row.events, absent_from_speech))
    if not references:
        raise EarwitnessError(f"{path} has no reliable clip of kind 'strong' or 'speech' in split {split!r}")
    return references


def _from_label_files(path: Path) -> list[Reference]:
    if path.is_dir():
        files = read_label_folder(path, lambda name: not name.endswith(".limits"))
    else:
        files = LabelFiles()
        files.add(path)
    recordings_in = cache(_recordings_by_stem)
    sources = defaultdict(list)
    for file, name, events in files.found:
        audio = file.parent / name
        if not is_media(audio):
            audio = recordings_in(audio.parent).get(audio.name, audio)
        sources[audio].append((file, events))

    classes = ClassMapper(keep=True)
    labelled = {}
    for audio, found in sources.items():
        labelled[audio] = [(str(classes(name)), start, end) for name, start, end in united(found)]
    named = {label for events in labelled.values() for label, _, _ in events}
    named |= {str(classes(tier)) for tier in files.marked}
    if not named:
        raise EarwitnessError(f"{path} names no class: it needs labels, or a tier that is named after one")
    if classes.unmapped:
        log.warning("scored under their own names, which are no built-in class: %s", ", ".join(classes.unmapped))
    return [Reference(audio, events, frozenset(named - {taxonomy.SPEECH})) for audio, events in labelled.items()]


def _recordings_by_stem(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob("*")) if is_media(path)}
