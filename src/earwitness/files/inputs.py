"""From the files, folders, globs and lists that a user names to a list of recordings."""

import glob
import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from earwitness.core.records import Failure
from earwitness.errors import FormatError
from earwitness.files.media import is_media
from earwitness.files.path_lists import read_list
from earwitness.merge.result import Result

LIST_ENDINGS = (".txt", ".lst", ".list", ".jsonl", ".csv", ".tsv")


def is_list(name: str) -> bool:
    return name.lower().endswith(LIST_ENDINGS) and os.path.isfile(name)


def path_key(item: str | Result | Failure) -> bytes:
    """The same for a relative and an absolute path, and small enough to keep for millions."""
    name = item if isinstance(item, str) else item.file or ""
    return hashlib.blake2b(os.path.abspath(name).encode(errors="backslashreplace"), digest_size=15).digest()


def find_inputs(names: Iterable[str | os.PathLike[str]]) -> list[str | Failure]:
    """Each recording once, in the order given. A folder or pattern without any is a Failure."""
    found: dict[bytes, str | Failure] = {}
    for name in names:
        for item in _expand(os.fspath(name)):
            found.setdefault(path_key(item), item)
    return list(found.values())


def _expand(name: str) -> Sequence[str | Failure]:
    if is_list(name):
        try:
            return list(read_list(name)) or [Failure(name, "not an audio or video file, or a list of them")]
        except (FormatError, OSError) as error:
            return [Failure(name, str(error).removeprefix(name).lstrip(",: "))]
    if os.path.isdir(name) and name != "-":
        return list(_walk(name, set())) or [Failure(name, "the folder holds no audio or video files")]
    if os.path.lexists(name) or glob.escape(name) == name:
        return [name]
    matches = sorted(glob.glob(os.path.expanduser(name), recursive=True))
    if not matches:
        return [Failure(name, "no such file, and no file matches it as a pattern")]
    ends_openly = any(character in Path(name).suffix for character in "*?[") or not Path(name).suffix
    found: list[str | Failure] = []
    for match in matches:
        found += _walk(match, set()) if os.path.isdir(match) else [match] if is_media(match) or not ends_openly else []
    return found or [Failure(name, "the pattern matches no audio or video files")]


def _walk(folder: str, above: set[str]) -> Iterator[str | Failure]:
    """Follows links, but not round in a circle. Hidden entries, such as macOS's `._` files, are left out."""
    if (real := os.path.realpath(folder)) in above:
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
            yield entry.path
