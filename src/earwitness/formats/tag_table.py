"""Tag spellings by name, or from a user's table."""

import json
import logging
from pathlib import Path
from typing import Any

from earwitness.core.class_names import any_class, known_class
from earwitness.core.taxonomy import MNV17, data_table
from earwitness.errors import OptionError
from earwitness.files.tables import split_row
from earwitness.files.text import one_line, place, read_text, read_toml
from earwitness.merge.spelling import OWN, Spelling

_HEADINGS = ("class", "label", "sound")

log = logging.getLogger(__name__)


def choose_spelling(tags: str | Path | None, times: bool) -> Spelling:
    """`own` names our own tags, unless there is a file of that name."""
    if str(tags).lower() == "own" and not Path(str(tags)).is_file():
        tags = None
    if tags and times:
        raise OptionError("times go only with earwitness's own tags, not with another spelling")
    return load_spelling(tags) if tags else Spelling(times=times)


def built_in_spellings() -> dict[str, dict[str, str]]:
    mnv17 = {label: f"[{tag}]" for tag, label in reversed(MNV17.items())}
    return data_table("tags") | {"mnv17": mnv17}


def load_spelling(name: str | Path) -> Spelling:
    """`dia`, `orpheus`, `cosyvoice`, `mnv17`, or a TOML, JSON or two-column file of classes and their tags."""
    presets = built_in_spellings()
    path = Path(name)
    if not path.is_file() and str(name).lower() not in presets:
        raise OptionError(f"unknown tags {str(name)!r}: give {', '.join(presets)} or a file")
    with place(path):
        table = _by_class(presets.get(str(name).lower()) or _read(path))
    turn = table.pop("speaker", OWN.turn)
    if unknown := [label for label in table if not known_class(label)]:
        log.warning("%s: not among the built-in classes: %s", path, ", ".join(unknown))
    return Spelling(table, turn)


def _by_class(given: dict[str, Any]) -> dict[str, str]:
    table: dict[str, str] = {}
    for name, tag in given.items():
        if not isinstance(tag, str):
            raise ValueError(f"the tag of {name} must be a text")
        _add(table, name, tag)
    if not table:
        raise ValueError("found no class with a tag")
    return table


def _add(table: dict[str, str], name: str, tag: str) -> None:
    if table.setdefault(any_class(one_line(name)), one_line(tag)) != one_line(tag):
        raise ValueError(f"a second tag for {name}")


def _read(path: Path) -> dict[str, Any]:
    if path.suffix.lower() == ".toml":
        return read_toml(path)
    text = read_text(path)
    if text.lstrip().startswith("{"):
        return dict(json.loads(text))
    return _read_rows(_split(text.split("\n")))


def _split(lines: list[str]) -> list[list[str]]:
    """Rows that begin with the class and its tag, by the delimiter that finds most classes."""
    readings = ([split_row(line, delimiter) for line in lines] for delimiter in "\t;,|")
    rows = max(readings, key=lambda reading: sum(map(_has_class, reading)))
    first = min((at for cells in rows for at, cell in enumerate(cells) if cell), default=0)
    rows = [cells[first:] for cells in rows]  # a spreadsheet may begin with empty columns
    header = next((cells for cells in rows if len(cells) > 1 and any(map(_is_heading, cells))), None)
    if header is None or _is_heading(header[0]):
        return rows
    class_column = next(at for at, cell in enumerate(header) if _is_heading(cell))
    tag_columns = (at for at, cell in enumerate(header) if cell.lower() in ("tag", "tags", "spelling"))
    tag_column = next(tag_columns, 0)
    padded = (cells + [""] * len(header) for cells in rows)
    return [[cells[class_column], cells[tag_column]] for cells in padded]


def _has_class(cells: list[str]) -> bool:
    return len(cells) > 1 and any(map(known_class, cells[:3]))


def _is_heading(cell: str) -> bool:
    return cell.lower() in _HEADINGS


def _read_rows(rows: list[list[str]]) -> dict[str, str]:
    if not any(len(cells) > 1 and known_class(cells[0]) for cells in rows):
        raise ValueError("found no row of a class and its tag")
    table: dict[str, str] = {}
    for number, cells in enumerate(rows, 1):
        if not any(cells) or _is_heading(cells[0]):
            continue
        is_title = not table and not any(cells[1:2]) and not known_class(cells[0])
        if is_title:
            continue
        with place(f"line {number}"):
            if len(cells) < 2 or not cells[0]:
                raise ValueError(f"expected a class and its tag, got {cells!r:.200}")
            _add(table, cells[0], cells[1])
    return table
