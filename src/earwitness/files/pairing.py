"""Pairing recordings with other files by name."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from earwitness.errors import FormatError
from earwitness.files.media import is_media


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


def _endings(name: str) -> list[tuple[str, ...]]:
    """The longest first."""
    path = Path(folded(name).replace("\\", "/"))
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


def folded(name: str) -> str:
    """Names that macOS or Windows would take for the same."""
    return unicodedata.normalize("NFC", name).casefold()
