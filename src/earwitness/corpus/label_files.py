"""Label files as training and scoring want them: by recording, from one file or a folder."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from earwitness.corpus.manifest import Timed
from earwitness.errors import FormatError
from earwitness.files.pairing import companions, named_after
from earwitness.formats.event_table import NotAnEventTableError
from earwitness.formats.reader import read_annotations

_TABLES = (".tsv", ".csv")
_OF_ONE_RECORDING = (".textgrid", ".eaf", ".audacity.txt")  # such a file is all the labels of its recording


@dataclass
class LabelFiles:
    found: list[tuple[Path, str, list[Timed]]] = field(default_factory=list)  # file, recording's name, events
    marked: set[str] = field(default_factory=set)  # labels that have a tier, even an empty one
    transcripts: set[Path] = field(default_factory=set)  # found files with words, but no tier of labels
    others: list[Path] = field(default_factory=list)  # files that hold no labels

    def add(self, path: Path) -> None:
        recordings = read_annotations(path)
        for name, found in recordings.items():
            has_labels = name or found.events or found.marked
            if found.words is not None and not has_labels:
                self.transcripts.add(path)
            events = [(event["label"], event["start"], event["end"]) for event in found.events]
            self.found.append((path, name.replace("\\", "/") or named_after(path), events))
            self.marked.update(found.marked)


def read_label_folder(folder: Path, is_recording: Callable[[str], bool]) -> LabelFiles:
    """Text files are often notes, so one counts only if it is named after a recording."""
    files = LabelFiles()
    for name, path in companions(folder, (*_TABLES, ".textgrid", ".eaf", ".txt", ".ann")):
        if path.name.lower().endswith(_TABLES + _OF_ONE_RECORDING) or is_recording(name):
            try:
                files.add(path)
            except NotAnEventTableError:
                files.others.append(path)
    return files


def united(sources: list[tuple[Path, list[Timed]]]) -> list[Timed]:
    """One recording's events. Tables add up, and copies count once, but only one copy can be the corrected one."""
    kept: dict[tuple[Timed, ...], tuple[Path, list[Timed]]] = {}
    for path, events in sources:
        if events or _is_whole(path):
            key = tuple(sorted((label, round(start, 2), round(end, 2)) for label, start, end in events))
            if key not in kept or _is_whole(path):
                kept[key] = path, events
    paths = [path for path, _ in kept.values()]
    if len(paths) > 1 and any(map(_is_whole, paths)):
        raise FormatError(f"{paths[0]} and {paths[1]} label one recording differently: keep only the corrected one")
    return [event for _, events in kept.values() for event in events]


def _is_whole(path: Path) -> bool:
    return path.name.lower().endswith(_OF_ONE_RECORDING)
