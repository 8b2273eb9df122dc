"""Tag spellings by name, or from a user's table."""

import json
import logging
from pathlib import Path
from typing import Any

from earwitness.core.class_names import any_class, known_class
from earwitness.core.taxonomy import MNV17, data_table
from earwitness.errors import OptionError
from earwitness.files.tables import split_rows
from earwitness.files.text import place, read_text, read_toml
from earwitness.merge.spelling import OWN, Spelling

_HEADINGS = ("class", "label", "sound")

log = logging.getLogger(__name__)


def choose_spelling(tags: str | Path | None, times: bool) -> Spelling:
    if tags and times:
        raise OptionError("times go only with earwitness's own tags, not with another spelling")
    return load_spelling(tags) if tags else Spelling(times=times)


def built_in_spellings() -> dict[str, dict[str, str]]:
    mnv17 = {label: f"[{tag}]" for tag, label in reversed(MNV17.items())}
    return data_table("tags") | {"mnv17": mnv17}


def load_spelling(name: str | Path) -> Spelling:
    """`dia`, `orpheus`, `cosyvoice`, `mnv17`, or a TOML, JSON or two-column file of classes and their tags."""
    presets, path = built_in_spellings(), Path(name)
    if not path.is_file() and str(name).lower() not in presets:
        raise OptionError(f"unknown tags {str(name)!r}: give {', '.join(presets)} or a file")
    with place(path):
        given = presets.get(str(name).lower()) or _read(path)
        if wrong := [label for label, tag in given.items() if not isinstance(tag, str)]:
            raise ValueError(f"the tag of {wrong[0]} must be a text")
    table = {any_class(label): tag for label, tag in given.items()}
    turn = table.pop("speaker", OWN.turn)
    if unknown := [label for label in table if not known_class(label)]:
        log.warning("%s: not among the built-in classes: %s", path, ", ".join(unknown))
    return Spelling(table, turn)


def _read(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".toml":
        return read_toml(path)
    text = read_text(path)
    if text.lstrip().startswith("{"):
        return dict(json.loads(text))
    readings = (list(split_rows(text.split("\n"), delimiter)) for delimiter in "\t;,|")
    rows = max(readings, key=lambda rows: sum(len(cells) > 1 and any(map(known_class, cells[:2])) for cells in rows))
    if any(len(cells) == 2 and cells[1].lower() in _HEADINGS for cells in rows):
        rows = [cells[::-1] for cells in rows]
    if not any(len(cells) > 1 and known_class(cells[0]) for cells in rows):
        raise ValueError("found no row of a class and its tag")
    table: dict[str, str] = {}
    for number, cells in enumerate(rows, 1):
        is_heading = not table and (len(cells) < 2 or not cells[1] or cells[0].lower() in _HEADINGS)
        if any(cells) and (known_class(cells[0]) or not is_heading):
            with place(f"line {number}"):
                if len(cells) < 2 or not cells[0]:
                    raise ValueError(f"expected a class and its tag, got {cells}")
                if table.setdefault(cells[0], cells[1]) != cells[1]:
                    raise ValueError(f"a second tag for {cells[0]}")
    return table
