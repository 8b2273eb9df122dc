"""Naming the outputs of recordings."""

import glob
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from pathlib import Path

from earwitness.files.pairing import folded


def mirror(recordings: Sequence[tuple[str, float | None]], named: Iterable[str] = ()) -> list[Path]:
    """A distinct relative path without an ending for each (file, offset), below the folder that they and `named` share.

    `a.wav` and `a.mp3` keep their endings, to tell them apart. A part of a file adds its first millisecond.
    """
    paths = [os.path.abspath(file) for file, _ in recordings]
    root = _shared_folder({os.path.dirname(path) for path in paths}, named)
    stems = Counter(folded(os.path.splitext(path)[0]) for path in set(paths))
    mirrored: list[Path] = []
    taken: set[str] = set()
    for path, (_, offset) in zip(paths, recordings, strict=True):
        stem = os.path.splitext(path)[0]
        wanted = _below(stem if stems[folded(stem)] == 1 else path, root)
        if offset is not None:
            wanted += f"_{milliseconds(offset)}"
        name, number = wanted, 1
        while folded(name) in taken:
            number += 1
            name = f"{wanted}-{number}"
        taken.add(folded(name))
        mirrored.append(Path(name))
    return mirrored


def milliseconds(time: float) -> str:
    """As it stands in a file's name."""
    return f"{round(1000 * time):08d}"


def _shared_folder(folders: set[str], named: Iterable[str]) -> str | None:
    """None for folders on several Windows drives."""
    if len({os.path.splitdrive(folder)[0].lower() for folder in folders}) != 1:
        return None
    root = os.path.commonpath(list(folders))
    for name in named:
        above = _fixed_part(name)
        if root.startswith(os.path.join(above, "")):
            root = above
    return root


def _below(path: str, root: str | None) -> str:
    if root is not None:
        return os.path.relpath(path, root)
    drive, rest = os.path.splitdrive(path)
    return drive.strip(":\\/") + rest


def _fixed_part(name: str) -> str:
    parts = Path(name).parts
    fixed = parts if os.path.exists(name) else takewhile(lambda part: glob.escape(part) == part, parts)
    return os.path.abspath(Path(*fixed))
