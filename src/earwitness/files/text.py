"""Reading users' text files, with errors that name the file, the place and the cause."""

import codecs
import json
import math
import os
import re
import tomllib
from pathlib import Path
from typing import Any, TextIO

from earwitness.errors import FormatError, OptionError

LONGEST_S = 1e7  # no time in a file is as late: 115 days
LARGEST_TEXT_MB = 250  # of a file that is read whole; ten hours of the wordiest recogniser's JSON are far smaller
LONGEST_WORD = 1000  # characters

NOT_UTF8 = "not UTF-8 text: save it as UTF-8"

# A terminal's colour codes, and the characters that XML has no way to hold.
_CONTROL = re.compile("\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f\ufffe\uffff]")
_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]?\d(?:\.\d+)?)")
_UNDECODED = re.compile("[\ud800-\udfff]")


class EncodingError(FormatError):
    """A file's bytes are not text in the encoding that it was read with."""


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except LookupError as error:
        raise OptionError(f"unknown encoding {encoding!r}: give one such as cp1252 or shift_jis") from error


def read_text(path: Path, errors: str = "strict", encoding: str | None = None) -> str:
    """UTF-8 or the UTF-16 that Praat and Excel save, unless `encoding` names another. Lines end in a line feed."""
    data = _read_bytes(path)
    has_mark = data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if has_mark:
        encoding = None  # the file says what it is
    try:
        text = data.decode(encoding or json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise EncodingError(f"{path}, line {line}: not {encoding or 'UTF-8'} text: save it as UTF-8") from error
    for line_end in ("\r\r\n", "\r\n", "\r"):  # the first is Windows' line end, translated twice
        text = text.replace(line_end, "\n")
    return text.replace("\n\ufeff", "\n")  # files that were joined keep their byte order marks


def _read_bytes(path: Path) -> bytes:
    limit = LARGEST_TEXT_MB * 10**6
    size = path.stat().st_size
    if size <= limit:
        with path.open("rb") as file:
            data = file.read() if size else file.read(limit + 1)  # a pipe states no size
        if len(data) <= limit:
            return data
    raise FormatError(f"{path}: larger than {LARGEST_TEXT_MB} MB, the limit for a text file")


def open_text(path: str | os.PathLike[str], errors: str = "strict") -> TextIO:
    """The same encodings, for a file that may be too large to hold."""
    with open(path, "rb") as file:
        encoding = json.detect_encoding(file.read(4))
    return open(path, encoding=encoding, errors=errors)


def read_toml(path: Path) -> dict[str, Any]:
    with place(path):
        return tomllib.loads(read_text(path))


class place:
    """Says where a failure to parse lies. Places nest: `a.json, segments[2], words[0]: no 'word' field`.

    Only a ValueError or a KeyError is taken for the file's fault, so check the data's types before using them.
    It is entered for every word, which a generator-based context manager would be too slow for.
    """

    def __init__(self, name: object) -> None:
        self._name = name

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        match error:
            case None:
                return
            case _PlacedError() if str(error).startswith((f"{self._name},", f"{self._name}:")):
                return
            case _PlacedError():
                rest = f", {error}"
            case json.JSONDecodeError():
                rest = f", line {error.lineno}, column {error.colno}: not JSON: {error.msg}"
            case UnicodeDecodeError():
                rest = f": {NOT_UTF8}"
            case KeyError():
                rest = f": no {error} field"
            case RecursionError():
                rest = ": it is nested too deeply"
            case ValueError():
                rest = f": {error}"
            case _:
                return
        raise _PlacedError(f"{self._name}{rest}") from error


class _PlacedError(FormatError):
    pass


def printable(value: Any) -> str:
    """A text or a number as text, without control characters."""
    if isinstance(value, list | dict):
        raise ValueError(f"expected text, got {value!r:.40}")
    text = "" if value is None else str(value)
    if text.isprintable():
        return text
    if _UNDECODED.search(text):
        raise ValueError(NOT_UTF8)
    return _CONTROL.sub("", text)


def one_line(value: Any) -> str:
    return " ".join(printable(value).split())


def check_word_length(word: str) -> None:
    if len(word) > LONGEST_WORD:
        raise ValueError(f"a word of {len(word):,} characters, {word[:20]!r}...: the limit is {LONGEST_WORD:,}")


def seconds(value: Any, per_second: int = 1) -> float:
    """A time from a number or its text, which may have a decimal comma or be a clock's, as in 1:02.5."""
    try:
        time = _number(value) / per_second
    except (ValueError, TypeError, OverflowError):
        time = math.nan
    if not 0 <= time < LONGEST_S:
        raise ValueError(f"{value!r:.40} is not a time")
    return time


def _number(value: Any) -> float:
    if not isinstance(value, str):
        return float(value)
    text = value.strip().replace(",", ".")
    if clock := _CLOCK.fullmatch(text):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
    return float(text)


def span(start: Any, end: Any) -> tuple[float, float]:
    first = seconds(start)
    last = seconds(end)
    if last < first:
        raise ValueError(f"it ends at {last:.10g}, before its start at {first:.10g}")
    return first, last
