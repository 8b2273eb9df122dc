"""Files that list recordings: a path to a line, JSON Lines, or a table with a column of paths."""

import csv
import os
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from earwitness.errors import FormatError
from earwitness.files.json_lines import json_objects
from earwitness.files.media import is_media
from earwitness.files.text import open_text, place

_KEYS = ("audio", "audio_filepath", "file", "path", "file_name", "filename", "wav")
_SAMPLE = 100  # paths that tell where the files are


def read_list(name: str) -> Iterator[str]:
    """Nothing, if the file names no recording. Relative paths start from its folder or, failing that, from here."""
    with open_text(name, "surrogateescape") as file, place(name):
        entries = _from_json(file) if name.lower().endswith(".jsonl") else _from_text(file)
        first = list(islice(entries, _SAMPLE))
        bases = (os.path.dirname(name), "")
        found = (base for entry in first for base in bases if os.path.isfile(os.path.join(base, entry)))
        if (base := next(found, None)) is None and not any(map(is_media, first)):
            return
        base = bases[0] if base is None else base
        if first and not is_media(first[0]) and not os.path.exists(os.path.join(base, first[0])):
            del first[0]  # a title
        yield from (os.path.join(base, entry) for entry in chain(first, entries))


def _from_json(file: Iterable[str]) -> Iterator[str]:
    for number, record in json_objects(file):
        with place(f"line {number}"):
            record = {key.lower(): value for key, value in record.items()}
            if not isinstance(path := next((record[key] for key in _KEYS if key in record), None), str):
                raise ValueError("no `audio`, `file` or `path` field")
        yield path


def _from_text(file: Iterable[str]) -> Iterator[str]:
    rest = (line.strip() for line in file if line.strip(" \t\r\n,;"))
    opening = list(islice(rest, 5))
    lines = chain(opening, rest)
    for delimiter in "\t;,|":
        for skipped, cells in enumerate(csv.reader(opening, delimiter=delimiter)):
            headings = [cell.strip().lower() for cell in cells]
            if key := len(cells) > 1 and next((key for key in _KEYS if key in headings), None):
                rows = csv.reader(islice(lines, skipped + 1, None), delimiter=delimiter)
                yield from _column(rows, headings.index(key))
                return
    yield from (line.strip('"') for line in lines if not line.startswith("#") or is_media(line))


def _column(rows: Iterable[list[str]], column: int) -> Iterator[str]:
    try:
        yield from (cells[column].strip() for cells in rows if cells[column:] and cells[column].strip())
    except csv.Error as error:
        raise FormatError(f"not a table: {error}") from error
