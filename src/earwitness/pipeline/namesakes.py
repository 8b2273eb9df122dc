"""Making sure that a file's words or labels are about this recording, and not about another or a namesake."""

import os
from collections.abc import Mapping
from pathlib import Path

from earwitness.audio.identity import difference
from earwitness.core.records import Annotations
from earwitness.errors import FormatError
from earwitness.files.fingerprint import fingerprint
from earwitness.files.media import is_media
from earwitness.files.pairing import NameIndex, named_after


def entry_for(recording: str, entries: Mapping[str, Annotations], file: Path) -> Annotations:
    """What `file`, whose entries are by their recordings' names, says about this one. An array is named ''."""
    name = _name_for(recording, entries, file)
    if name is None:
        about = f", only about {next(iter(entries))}" if len(entries) == 1 else ""
        raise FormatError(f"{file} has nothing about {Path(recording).name}{about}")
    check_about(recording, name, entries[name], file)
    return entries[name]


def check_about(recording: str, name: str, entry: Annotations, file: Path) -> None:
    """A copy in another format counts as the recording, if it is as long."""
    if not name or not os.path.isfile(recording):
        return
    same_format = Path(name).suffix.lower() == Path(recording).suffix.lower()
    if entry.fingerprint or entry.duration is not None:
        cause = difference(Path(recording), entry.fingerprint if same_format else None, entry.duration)
    else:
        cause = _points_elsewhere(recording, name, file) if same_format else None
    if cause:
        raise FormatError(f"{file} is about another {Path(name).name} than {recording}: {cause}")


def _name_for(recording: str, entries: Mapping[str, Annotations], file: Path) -> str | None:
    own = fingerprint(recording)
    for name, entry in entries.items():
        if own and entry.fingerprint == own:
            return name
    if len(entries) == 1:
        (name,) = entries
        if name in ("", "-") or recording in ("", "-"):
            return name
        if not is_media(name) and NameIndex([named_after(file)]).closest(recording):
            return name  # an id, as a CTM file has, in a file that is named after the recording
    return NameIndex(entries).only(recording)


def _points_elsewhere(recording: str, name: str, file: Path) -> str | None:
    """A bare name fits any folder's file, but a path with folders may lead to another."""
    if not os.path.dirname(name):
        return None
    found = [path for path in (Path(name), file.parent / name) if path.is_file()]
    if found and fingerprint(recording) not in map(fingerprint, found):
        return f"it names {found[0]}"
    return None
