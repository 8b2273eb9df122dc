"""From the files, folders, globs and lists that a user names to a list of recordings."""

import glob
import hashlib
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from earwitness.core.records import Failure, Input
from earwitness.errors import FormatError
from earwitness.files.media import is_media
from earwitness.files.path_lists import is_list, read_list


def path_key(file: str, *details: object) -> bytes:
    """The same for a relative and an absolute path, and small enough to keep for millions."""
    text = "\0".join([os.path.abspath(file), *map(repr, details)])
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=15).digest()


def find_inputs(names: Iterable[str | os.PathLike[str]]) -> list[Input | Failure]:
    """Each recording, or each different row of a list, once and in order. A folder without any is a Failure."""
    found: dict[bytes, Input | Failure] = {}
    for name in names:
        for item in _expand(os.fspath(name)):
            row = (item.offset, item.duration, item.more) if isinstance(item, Input) else ()
            found.setdefault(path_key(item.file, *row), item)
    return list(found.values())


def recordings_in(folder: Path) -> list[Path]:
    return [Path(item.file) for item in find_inputs([folder]) if isinstance(item, Input)]


def names_one_recording(names: Collection[str]) -> bool:
    """As against several, a folder, a pattern or a list."""
    name, *others = set(names)
    return not (others or is_list(name) or _is_folder(name) or _is_pattern(name))


def _is_folder(name: str) -> bool:
    return name != "-" and os.path.isdir(name)


def _is_pattern(name: str) -> bool:
    return not os.path.lexists(name) and glob.escape(name) != name


def _expand(name: str) -> Sequence[Input | Failure]:
    if is_list(name):
        try:
            return list(read_list(name)) or [Failure(name, "not an audio or video file, or a list of them")]
        except (FormatError, OSError) as error:
            return [Failure(name, str(error).removeprefix(name).lstrip(",: "))]
    if _is_folder(name):
        return list(_walk(name, set())) or [Failure(name, "the folder holds no audio or video files")]
    if _is_pattern(name):
        return _matches(name)
    return [Input(name)]


def _matches(pattern: str) -> Sequence[Input | Failure]:
    matches = sorted(glob.glob(os.path.expanduser(pattern), recursive=True))
    if not matches:
        return [Failure(pattern, "no such file, and no file matches it as a pattern")]
    ending = Path(pattern).suffix
    names_an_ending = bool(ending) and glob.escape(ending) == ending
    found: list[Input | Failure] = []
    for match in matches:
        if os.path.isdir(match):
            found += _walk(match, set())
        elif names_an_ending or is_media(match):
            found.append(Input(match))
    return found or [Failure(pattern, "the pattern matches no audio or video files")]


def _walk(folder: str, above: set[str]) -> Iterator[Input | Failure]:
    """Follows links, but not round in a circle. Hidden entries, such as macOS's `._` files, are left out."""
    real = os.path.realpath(folder)
    if real in above:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield Failure(folder, f"cannot list the folder: {error.strerror}")
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _walk(entry.path, above | {real})
        elif is_media(entry.name):
            yield Input(entry.path)
