"""Naming the outputs of recordings."""

import glob
import os
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from earwitness.files.pairing import folded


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
    stems = Counter(folded(str(path.with_suffix(""))) for path in paths.values())
    mirrored: dict[str, Path] = {}
    taken: set[str] = set()
    for file, path in paths.items():
        stem = path.with_suffix("")
        name = first = os.path.relpath(stem if stems[folded(str(stem))] == 1 else path, root)
        number = 1
        while folded(name) in taken:
            number += 1
            name = f"{first}-{number}"
        taken.add(folded(name))
        mirrored[file] = Path(name)
    return mirrored


def _fixed_part(name: str) -> Path:
    parts = Path(name).parts
    fixed = parts if os.path.exists(name) else takewhile(lambda part: glob.escape(part) == part, parts)
    return Path(os.path.abspath(Path(*fixed)))
