"""Tables of onset, offset and label: DCASE's, with a file on each row, and Audacity's."""

import re
from pathlib import Path

from earwitness.core.records import Event
from earwitness.errors import FormatError
from earwitness.files.media import is_media
from earwitness.files.tables import split_rows, table_text
from earwitness.files.text import one_line, place, span
from earwitness.merge.result import Result

UNLABELLED = "unlabelled"  # an Audacity label without text

_HEADINGS = {
    "file": {"filename", "file", "audio", "segmentid"},
    "start": {"onset", "start", "starttime", "starttimeseconds"},
    "end": {"offset", "end", "endtime", "endtimeseconds"},
    "label": {"eventlabel", "label", "class", "event"},
}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_TITLE_LINES = 10


class NotAnEventTableError(FormatError):
    """The file has neither a header nor a row of events."""


def write_dcase(result: Result) -> str:
    name = Path(result.file or "audio.wav").name
    rows = [(Path(name), f"{e['start']:.3f}", f"{e['end']:.3f}", e["label"]) for e in result.events]
    return table_text([("filename", "onset", "offset", "event_label"), *(rows or [(Path(name), "", "", "")])], "\t")


def write_audacity(result: Result) -> str:
    return "".join(f"{e['start']:.6f}\t{e['end']:.6f}\t{e['label']}\n" for e in result.events)


def read_event_table(text: str, path: Path) -> dict[str, list[Event]]:
    """Events by file, or under "" if there is no file column. A name alone has no events."""
    lines = text.split("\n")
    if not any(line.strip() for line in lines):
        return {"": []}
    delimiter, columns, first, has_header = _layout(lines, path)
    width = max(len(columns), len(next(split_rows([lines[first]], delimiter))))
    first += has_header
    events: dict[str, list[Event]] = {} if "file" in columns else {"": []}
    for number, cells in enumerate(split_rows(lines[first:], delimiter), first + 1):
        if not any(cells) or cells[0] == "\\":  # Audacity puts a label's frequencies after a backslash
            continue
        cell = {name: cells[index] if index < len(cells) else "" for name, index in columns.items()}
        with place(f"line {number}"):
            if delimiter == " " and columns["label"] == max(columns.values()):
                cell["label"] = " ".join(cells[columns["label"] :]).strip()
            elif any(cells[width:]):
                raise ValueError(f"more cells than the {width} of the table's first row: {cells}")
            if cell.get("file") == "":
                raise ValueError("no file name")
            found = events.setdefault(cell.get("file", ""), [])
            if not (has_header or "file" in columns):
                cell["label"] = cell["label"] or UNLABELLED
            if cell["start"] or cell["end"] or cell["label"]:
                if not (cell["label"] and _NUMBER.fullmatch(cell["start"]) and _NUMBER.fullmatch(cell["end"])):
                    raise ValueError(f"expected an onset and an offset in seconds and a label, got {cells}")
                start, end = span(cell["start"], cell["end"])
                found.append(Event(label=one_line(cell["label"]), start=start, end=end, prob=1.0))
            elif not is_media(cell.get("file", "")):
                raise ValueError(f"neither an event nor the name of an audio file: {cells}")
    return events


def _layout(lines: list[str], path: Path) -> tuple[str, dict[str, int], int, bool]:
    """The delimiter, the columns, the table's first line, and whether that is a header."""
    for index, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in "\t;,| ":
            cells = next(split_rows([line], delimiter))
            keys = [re.sub(r"\(.*\)|[^a-z]", "", cell.lower()) for cell in cells]
            if keys[:2] + keys[-1:] == ["file", "duration", "error"]:
                raise NotAnEventTableError(f"{path}: a table of totals, not of events")
            columns = {name: keys.index(key) for name, known in _HEADINGS.items() for key in keys if key in known}
            if columns.keys() >= {"start", "end", "label"}:
                return delimiter, columns, index, True
            for names in (("file", "start", "end", "label"), ("start", "end", "label")):
                at = names.index("start")
                needed = len(names) - (delimiter == "\t" and not at)  # an editor may trim an empty label's tab
                if len(cells) >= needed and all(map(_NUMBER.fullmatch, cells[at : at + 2])):
                    above = enumerate(split_rows(lines[:index], delimiter))  # a title, or a first row with a bad time?
                    first = next(
                        (
                            i
                            for i, row in above
                            if len(row) == len(cells) and any(map(_NUMBER.fullmatch, row[at : at + 2]))
                        ),
                        index,
                    )
                    return delimiter, {name: i for i, name in enumerate(names)}, first, False
    raise NotAnEventTableError(f"{path}: found no columns of onset, offset and label in its first {_TITLE_LINES} lines")
