"""Files that list recordings: a path to a line, JSON Lines, or a table with a column of paths."""

import csv
import logging
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from earwitness.core.records import RECORD_KEYS, Input
from earwitness.files.json_lines import json_objects
from earwitness.files.media import is_media
from earwitness.files.text import open_text, place, seconds

_JSON_ENDINGS = (".jsonl", ".json", ".ndjson")
_ENDINGS = (".txt", ".lst", ".list", ".csv", ".tsv", *_JSON_ENDINGS)
_PATH_KEYS = ("audio", "audio_filepath", "file", "path", "file_name", "filename", "wav")
_TITLE = re.compile(rf"(({'|'.join(_PATH_KEYS)}|recording|clip|input|name|list|title)s?|.*:)[,;\t]*", re.IGNORECASE)
_FILE_ENDING = re.compile(r"\.[a-zA-Z]\w{0,4}$")
_TITLE_LINES = 10
_SAMPLE = 100  # paths that tell where the files are

log = logging.getLogger(__name__)


def is_list(name: str) -> bool:
    return name.lower().endswith(_ENDINGS) and os.path.isfile(name)


def read_list(name: str) -> Iterator[Input]:
    """Nothing, if the file names no recording. Relative paths start from its folder or, failing that, from here."""
    with open_text(name, "surrogateescape") as file, place(name):
        rows = _from_json(file) if name.lower().endswith(_JSON_ENDINGS) else _from_text(file, name)
        first = list(islice(rows, _SAMPLE))
        base = _base_folder([row.file for row in first], os.path.dirname(name))
        if base is not None:
            yield from (replace(row, file=os.path.join(base, row.file)) for row in chain(first, rows))


def _base_folder(paths: list[str], own_folder: str) -> str | None:
    for path in paths:
        for base in (own_folder, ""):
            if os.path.isfile(os.path.join(base, path)):
                return base
    return own_folder if any(map(is_media, paths)) else None


def _from_json(file: Iterable[str]) -> Iterator[Input]:
    for number, record in json_objects(file):
        with place(f"line {number}"):
            row = _row(record)
        yield row


def _row(record: dict[str, Any]) -> Input:
    """With an `offset`, a row is that part of its file. A `duration` alone only describes the file."""
    names = {key.strip().lower(): key for key in record}
    path_key = next((names[key] for key in _PATH_KEYS if key in names), "")
    if not isinstance(record.get(path_key), str):
        raise ValueError("no `audio`, `file` or `path` field")
    used = {path_key, "version", names.get("offset"), names.get("duration")}
    if "models" in record and "events" in record:  # one of our own results, which is about to be made again
        used |= RECORD_KEYS
    more = {f"input_{key}" if key in RECORD_KEYS else key: value for key, value in record.items() if key not in used}
    offset = _seconds(record, names.get("offset"))
    duration = None if offset is None else _seconds(record, names.get("duration"))
    return Input(record[path_key], offset, duration or None, more or None)  # NeMo reads to the end if it is 0


def _seconds(record: dict[str, Any], key: str | None) -> float | None:
    if key is None or record[key] in (None, ""):
        return None
    with place(key):
        return seconds(record[key])


def _from_text(file: Iterable[str], name: str) -> Iterator[Input]:
    lines = ((number, line) for number, line in enumerate(file, 1) if line.strip(" \t\r\n,;"))
    opening = list(islice(lines, _TITLE_LINES))
    for position, (_, line) in enumerate(opening):
        for delimiter in "\t;,|":
            headings = _cells(line, delimiter)
            if len(headings) > 1 and any(heading.lower() in _PATH_KEYS for heading in headings):
                yield from _table(chain(opening[position + 1 :], lines), headings, delimiter)
                return
    in_title = True
    for _, line in chain(opening, lines):
        path = line.strip().rstrip(",;").strip('"')
        if path.startswith("#") and not is_media(path):
            continue
        if in_title and _is_title(path, os.path.dirname(name)):
            log.debug("%s: %r is taken for a title", name, path)
            continue
        in_title = False
        yield Input(path)


def _is_title(line: str, folder: str) -> bool:
    """A heading or a phrase. Anything that could be the name of a missing file is not one."""
    if (
        _FILE_ENDING.search(line)
        or is_media(line)
        or any(os.path.isfile(os.path.join(at, line)) for at in (folder, ""))
    ):
        return False
    first_part = re.split(r"[/\\]", line)[0]
    is_phrase = " " in first_part and not any(os.path.isdir(os.path.join(at, first_part)) for at in (folder, ""))
    return is_phrase or bool(_TITLE.fullmatch(line))


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line.rstrip("\r\n")], delimiter=delimiter))]
    except csv.Error as error:
        raise ValueError(f"not a table: {error}") from error


def _table(lines: Iterator[tuple[int, str]], headings: list[str], delimiter: str) -> Iterator[Input]:
    """A quoted cell may run over several lines, but not in a TSV file, where a sentence may begin with a quote."""
    lower = [heading.lower() for heading in headings]
    column = next(lower.index(key) for key in _PATH_KEYS if key in lower)
    for number, line in lines:
        with place(f"line {number}"):
            while delimiter != "\t" and _is_unclosed(line, delimiter):
                _, following = next(lines, (0, None))
                if following is None or len(line) > csv.field_size_limit():
                    raise ValueError("a quote that is never closed")
                line += following
            cells = line.rstrip("\r\n").split("\t") if _is_unclosed(line, delimiter) else _cells(line, delimiter)
            if column >= len(cells) or not cells[column]:
                continue
            row = _row({heading: cell for heading, cell in zip(headings, cells, strict=False) if heading})
        yield row


def _is_unclosed(line: str, delimiter: str) -> bool:
    if '"' not in line:
        return False
    *_, last = _cells(line.rstrip("\r\n") + delimiter + "end", delimiter)
    return last != "end"
