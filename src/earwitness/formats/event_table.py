"""Tables of onset, offset and label: DCASE's, with a file on each row, and Audacity's."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from earwitness.core.records import Event
from earwitness.errors import FormatError
from earwitness.files.media import is_media
from earwitness.files.tables import split_row, table_text
from earwitness.files.text import one_line, place, seconds, span
from earwitness.merge.result import Result

UNLABELLED = "unlabelled"  # an Audacity label without text

# Of two columns that could be the same thing, that with the earlier name counts.
_HEADINGS = {
    "file": ("filename", "file", "audio", "segmentid", "path", "filepath", "audiofile", "audiofilepath", "recording"),
    "start": ("onset", "start", "starttime", "begin", "begintime"),
    "end": ("offset", "end", "endtime", "stop"),
    "duration": ("duration",),
    "label": ("eventlabel", "label", "class", "event"),
}
_PER_SECOND = {"milliseconds": 1000, "msec": 1000, "ms": 1000, "seconds": 1, "secs": 1, "sec": 1, "s": 1}
_OTHER_UNITS = re.compile(r"\b(samples?|frames?|min|minutes?|us|µs|ns)\b")
_TIME = re.compile(r"[-+]?(\d++[.,]?\d*+|[.,]\d++)(e[-+]?\d+)?|\d+(:\d\d?){1,2}([.,]\d+)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DELIMITERS = "\t;,| "
_TITLE_LINES = 10


class NotAnEventTableError(FormatError):
    """The file has neither a header nor a row of events."""


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    columns: dict[str, int]
    first_line: int  # the index of the header or, without one, of the first row
    header: list[str] | None = None

    def per_second(self, name: str) -> int:
        """The unit of a column of times, which its heading may state."""
        heading = self.header[self.columns[name]].lower() if self.header else ""
        if _OTHER_UNITS.search(heading):
            raise ValueError(f"the column {heading!r:.40} must be in seconds or milliseconds")
        units = (unit for unit in _PER_SECOND if re.search(rf"{unit}[)\]]?$", heading))
        return _PER_SECOND[next(units, "s")]


def write_dcase(result: Result) -> str:
    name = Path(Path(result.file or "audio.wav").name)
    rows = [(name, f"{event['start']:.3f}", f"{event['end']:.3f}", event["label"]) for event in result.events]
    if not rows:
        rows = [(name, "", "", "")]
    return table_text([("filename", "onset", "offset", "event_label"), *rows], "\t")


def write_audacity(result: Result) -> str:
    return "".join(f"{event['start']:.6f}\t{event['end']:.6f}\t{event['label']}\n" for event in result.events)


def read_event_table(text: str, path: Path) -> dict[str, list[Event]]:
    """Events by file, or under "" if there is no file column. A name alone has no events."""
    if not text.strip():
        return {"": []}
    lines = text.split("\n")
    layout = _find_layout(lines, path)
    width = max(len(layout.columns), len(split_row(lines[layout.first_line], layout.delimiter)))
    units = {name: layout.per_second(name) for name in layout.columns if name not in ("file", "label")}
    events: dict[str, list[Event]] = {} if "file" in layout.columns else {"": []}
    marks: dict[str, str] = {}
    for number, line in enumerate(lines[layout.first_line :], layout.first_line + 1):
        cells = split_row(line, layout.delimiter)
        is_frequencies = cells[:1] == ["\\"]  # Audacity puts those of a label on a line of their own
        if not any(cells) or is_frequencies or cells == layout.header:  # joined tables repeat the header
            continue
        with place(f"line {number}"):
            row = _named_cells(cells, layout, width)
            found = events.setdefault(row.get("file", ""), [])
            if any(text for name, text in row.items() if name != "file"):
                found.append(_event(row, units))
                _check_decimal_marks([row[name] for name in units], marks)
            elif not is_media(row.get("file", "")):
                raise ValueError(f"neither an event nor the name of an audio file: {cells!r:.200}")
    return events


def _named_cells(cells: list[str], layout: _Layout, width: int) -> dict[str, str]:
    row = {name: cells[index] if index < len(cells) else "" for name, index in layout.columns.items()}
    label_is_last = layout.columns["label"] == width - 1 or not layout.header
    if layout.delimiter == " " and label_is_last:
        row["label"] = " ".join(cells[layout.columns["label"] :]).strip()
    elif any(cells[width:]):
        raise ValueError(f"more cells than the {width} of the table's first row: {cells!r:.200}")
    if row.get("file") == "":
        raise ValueError("no file name")
    if not layout.header and "file" not in row:
        row["label"] = row["label"] or UNLABELLED
    return row


def _event(row: dict[str, str], units: dict[str, int]) -> Event:
    if not row["label"] or not all(_TIME.fullmatch(row[name]) for name in units):
        raise ValueError(f"expected an onset and an offset in seconds and a label, got {list(row.values())!r:.200}")
    times = {name: seconds(row[name], per_second) for name, per_second in units.items()}
    start = times["start"]
    end = times["end"] if "end" in times else round(start + times["duration"], 9)
    start, end = span(start, end)
    return Event(label=one_line(row["label"]), start=start, end=end, prob=1.0)


def _check_decimal_marks(times: list[str], seen: dict[str, str]) -> None:
    """`seen` gathers an example of each mark. In a table with both, one of them parts thousands."""
    for time in times:
        seen.update((mark, time) for mark in ".," if mark in time)
    if len(seen) > 1 and any(_THOUSANDS.fullmatch(time) for time in seen.values()):
        raise ValueError(f"times such as {seen['.']} and {seen[',']}: use one decimal mark, and none for thousands")


def _find_layout(lines: list[str], path: Path) -> _Layout:
    filled = (index for index, line in enumerate(lines) if line.strip(_DELIMITERS))
    for index in islice(filled, _TITLE_LINES):
        for delimiter in _DELIMITERS:
            cells = split_row(lines[index], delimiter)
            keys = [re.sub(r"\([^()]*\)|[^a-z]", "", cell.lower()) for cell in cells]
            if keys[:2] == ["file", "duration"] and keys[-1] == "error":
                raise NotAnEventTableError(f"{path}: a table of totals, not of events")
            if columns := _headed_columns(keys):
                return _Layout(delimiter, columns, index, cells)
            if columns := _bare_columns(cells, delimiter):
                first = _first_row(lines[:index], delimiter, len(cells), columns["start"])
                return _Layout(delimiter, columns, first)
    raise NotAnEventTableError(f"{path}: found no columns of onset, offset and label in its first {_TITLE_LINES} lines")


def _headed_columns(keys: list[str]) -> dict[str, int] | None:
    columns = {}
    for name, known in _HEADINGS.items():
        spellings = (heading + unit for heading in known for unit in ("", *_PER_SECOND))
        if found := next((spelling for spelling in spellings if spelling in keys), None):
            columns[name] = keys.index(found)
    if "end" in columns:
        columns.pop("duration", None)
    has_times = "start" in columns and ("end" in columns or "duration" in columns)
    return columns if has_times and "label" in columns else None


def _bare_columns(cells: list[str], delimiter: str) -> dict[str, int] | None:
    """Those of a row of events, with or without a file."""
    if len(cells) >= 4 and all(map(_TIME.fullmatch, cells[1:3])):
        return {"file": 0, "start": 1, "end": 2, "label": 3}
    needed = 2 if delimiter == "\t" else 3  # an editor may trim an empty label's tab
    if len(cells) >= needed and all(map(_TIME.fullmatch, cells[:2])):
        return {"start": 0, "end": 1, "label": 2}
    return None


def _first_row(above: list[str], delimiter: str, width: int, start_column: int) -> int:
    """A line above the first good row is a title, unless it is a row with one bad time or a file without events."""
    for index, line in enumerate(above):
        cells = split_row(line, delimiter)
        if len(cells) == width and any(map(_TIME.fullmatch, cells[start_column : start_column + 2])):
            return index
        if start_column and cells and is_media(cells[0]) and not any(cells[1:]):
            return index
    return len(above)
