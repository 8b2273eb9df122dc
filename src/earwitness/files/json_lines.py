"""Reading JSON Lines."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from earwitness.files.text import open_text, place

T = TypeVar("T")


def read_json_lines(path: str | os.PathLike[str], convert: Callable[[Any], T], errors: str = "strict") -> Iterator[T]:
    """Convert a file's objects one at a time. An error names the file and the line."""
    with open_text(path, errors) as lines, place(path):
        for number, record in json_objects(lines):
            with place(f"line {number}"):
                item = convert(record)
            yield item


def json_objects(lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """Each object with its line's number: of JSON Lines, or of one object or list that is laid out over many lines."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if not line.strip():
            continue
        if line.strip() in ("{", "[", "[{"):
            line += "".join(rest for _, rest in numbered)
        try:
            found = json.loads(line.rstrip())
        except json.JSONDecodeError as error:
            error.lineno += number - 1
            raise
        if not isinstance(found, list):
            found = [found]
        for record in found:
            if not isinstance(record, dict):
                with place(f"line {number}"):
                    raise ValueError(f"expected an object, got {record!r:.40}")
            yield number, record
