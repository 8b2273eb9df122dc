"""DCASE-style tables of file, onset, offset and label."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from earwitness.errors import EarwitnessError
from earwitness.inputs import is_media
from earwitness.training.manifest import Timed, read_text, timed

_HEADINGS = {
    "file": {"filename", "file", "audio", "segmentid"},
    "start": {"onset", "start", "starttime", "starttimeseconds"},
    "end": {"offset", "end", "endtime", "endtimeseconds"},
    "label": {"eventlabel", "label", "class", "event"},
}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_TITLE_LINES = 10


class NotAnEventTableError(EarwitnessError):
    """The file has neither a header nor a row of events."""


def read_event_table(path: Path) -> dict[str, list[Timed]]:
    """Events by file. Without a file column they belong to the table's own name; a name alone has no events."""
    lines = read_text(path).split("\n")
    if not any(line.strip() for line in lines):
        return {path.stem: []}
    delimiter, columns, first, has_header = _layout(lines, path)
    width = len(next(_rows([lines[first]], delimiter)))
    first += has_header
    events: dict[str, list[Timed]] = {} if "file" in columns else {path.stem: []}
    for number, cells in enumerate(_rows(lines[first:], delimiter), first + 1):
        if not any(cells):
            continue
        cell = {name: cells[index] if index < len(cells) else "" for name, index in columns.items()}
        try:
            if delimiter == " " and columns["label"] == max(columns.values()):
                cell["label"] = " ".join(cells[columns["label"] :]).strip()
            elif any(cells[width:]):
                raise ValueError(f"more cells than the {width} of the table's first row: {cells}")
            if cell.get("file") == "":
                raise ValueError("no file name")
            found = events.setdefault(cell.get("file", path.stem), [])
            if cell["start"] or cell["end"] or cell["label"]:
                if not (cell["label"] and _NUMBER.fullmatch(cell["start"]) and _NUMBER.fullmatch(cell["end"])):
                    raise ValueError(f"expected an onset and an offset in seconds and a label, got {cells}")
                found.append(timed(cell["label"], cell["start"].replace(",", "."), cell["end"].replace(",", ".")))
            elif not is_media(cell.get("file", "")):
                raise ValueError(f"neither an event nor the name of an audio file: {cells}")
        except ValueError as error:
            raise EarwitnessError(f"{path}, line {number}: {error}") from error
    return events


def _layout(lines: list[str], path: Path) -> tuple[str, dict[str, int], int, bool]:
    """The delimiter, the columns, the table's first line, and whether that is a header."""
    for index, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in "\t;,| ":
            cells = next(_rows([line], delimiter))
            keys = [re.sub(r"\(.*\)|[^a-z]", "", cell.lower()) for cell in cells]
            columns = {name: keys.index(key) for name, known in _HEADINGS.items() for key in keys if key in known}
            if columns.keys() >= {"start", "end", "label"}:
                return delimiter, columns, index, True
            for names in (("file", "start", "end", "label"), ("start", "end", "label")):
                at = names.index("start")
                if len(cells) >= len(names) and all(map(_NUMBER.fullmatch, cells[at : at + 2])):
                    return delimiter, {name: i for i, name in enumerate(names)}, index, False
    raise NotAnEventTableError(f"{path}: found no columns of onset, offset and label in its first {_TITLE_LINES} lines")


def _rows(lines: list[str], delimiter: str) -> Iterator[list[str]]:
    for line in lines:
        yield [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]
