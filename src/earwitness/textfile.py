"""Reading users' text files, with errors that name the file, the place and the cause."""

import json
import math
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from earwitness.errors import FormatError


def read_text(path: Path, errors: str = "strict") -> str:
    """UTF-8, or the UTF-16 that Praat and Excel save. Lines end in a line feed."""
    data = path.read_bytes()
    try:
        text = data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FormatError(f"{path}, line {line}: not UTF-8 text: save it as UTF-8") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    with place(path):
        return tomllib.loads(read_text(path))


@contextmanager
def place(name: object) -> Iterator[None]:
    """Says where a failure to parse lies. Places nest: `a.json, segments[2], words[0]: no 'word' field`."""
    try:
        yield
    except _PlacedError as error:
        raise _PlacedError(f"{name}, {error}") from error
    except json.JSONDecodeError as error:
        raise _PlacedError(f"{name}, line {error.lineno}, column {error.colno}: not JSON: {error.msg}") from error
    except KeyError as error:
        raise _PlacedError(f"{name}: no {error} field") from error
    except (ValueError, TypeError, AttributeError, IndexError, RecursionError) as error:
        raise _PlacedError(f"{name}: {error}") from error


class _PlacedError(FormatError):
    pass


def seconds(value: Any, per_second: int = 1) -> float:
    """A time from a number or its text."""
    try:
        time = float(value.replace(",", ".") if isinstance(value, str) else value) / per_second
    except (ValueError, TypeError, OverflowError):
        time = math.nan
    if not 0 <= time < 1e7:
        raise ValueError(f"{value!r} is not a time")
    return time


def span(start: Any, end: Any) -> tuple[float, float]:
    first, last = seconds(start), seconds(end)
    if last < first:
        raise ValueError(f"it ends at {end}, before its start at {start}")
    return first, last
