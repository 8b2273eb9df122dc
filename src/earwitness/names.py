"""Pairing recordings with other files by name, and naming their outputs."""

import glob
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile
from pathlib import Path

from earwitness.errors import FormatError
from earwitness.inputs import is_media


class NameIndex:
    """Finds the paths that end most like a given one. An audio ending and the letter case do not count."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_ending: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name in dict.fromkeys(names):
            for ending in _endings(name):
                self._by_ending[ending].append(name)

    def closest(self, name: str) -> list[str]:
        found = next((self._by_ending[ending] for ending in _endings(name) if ending in self._by_ending), [])
        exact = [other for other in found if Path(other).name == Path(name).name]
        return exact or found

    def only(self, name: str) -> str | None:
        """The one closest path, if there is any."""
        found = self.closest(name)
        if len(found) > 1:
            raise FormatError(f"{Path(name).name} could be {found[0]} or {found[1]}")
        return found[0] if found else None


def entry_for(recording: str, names: Collection[str]) -> str | None:
    """Which of the recordings that a file names is this one. A file's only entry is, whatever its name."""
    return next(iter(names)) if len(names) == 1 else NameIndex(names).only(recording)


def _endings(name: str) -> list[tuple[str, ...]]:
    """The longest first."""
    path = Path(_folded(name).replace("\\", "/"))
    parts = (*path.parent.parts, path.stem if is_media(path) else path.name)
    return [parts[first:] for first in range(len(parts))]


def companions(folder: Path, endings: Collection[str]) -> Iterator[tuple[str, Path]]:
    """The files below a folder that have one of these endings, each with the recording that it is named after."""
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in endings and not hidden and path.is_file():
            yield str(path.with_name(named_after(path))), path


def named_after(path: Path) -> str:
    return path.stem.removesuffix(".audacity")


def _folded(name: str) -> str:
    """Names that macOS or Windows would take for the same."""
    return unicodedata.normalize("NFC", name).casefold()


def mirror(files: Iterable[str], named: Iterable[str] = ()) -> dict[str, Path]:
    """A distinct relative path without an ending for each file, below the folder that they and `named` share.

    `a.wav` and `a.mp3` keep their endings, to tell them apart.
    """
    paths = {file: Path(os.path.abspath(file)) for file in files}
    if not paths:
        return {}
    folders = {path.parent for path in paths.values()}
    above = {parent for folder in folders for parent in folder.parents}
    root = os.path.commonpath([*folders, *above.intersection(map(_fixed_part, named))])
    stems = Counter(_folded(str(path.with_suffix(""))) for path in paths.values())
    mirrored: dict[str, Path] = {}
    taken: set[str] = set()
    for file, path in paths.items():
        stem = path.with_suffix("")
        name = first = os.path.relpath(stem if stems[_folded(str(stem))] == 1 else path, root)
        number = 1
        while _folded(name) in taken:
            number += 1
            name = f"{first}-{number}"
        taken.add(_folded(name))
        mirrored[file] = Path(name)
    return mirrored


def _fixed_part(name: str) -> Path:
    parts = Path(name).parts
    fixed = parts if os.path.exists(name) else takewhile(lambda part: glob.escape(part) == part, parts)
    return Path(os.path.abspath(Path(*fixed)))
