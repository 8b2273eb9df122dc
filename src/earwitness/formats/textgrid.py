"""Praat's TextGrid, in its long and short text forms."""

import re
from collections.abc import Callable
from typing import NoReturn, TypeVar

from earwitness.core.records import Annotations
from earwitness.files.text import place
from earwitness.formats.raw_words import said
from earwitness.formats.tiers import Tier, from_tiers, to_tiers
from earwitness.merge.result import Result

T = TypeVar("T")

# Praat reads both forms as one stream of strings and free-standing values, and skips the names between them.
_VALUE = re.compile(r'"((?:[^"]+|"")*+)"|(?:(?<!\S)|(?<==))([-+.\d<]\S*)|=[ \t]*([^\s"\d<+.-]\S*)|![^\n]*')


def write_textgrid(result: Result) -> str:
    from praatio.utilities.textgrid_io import getTextgridAsStr

    tiers = {name: [(a / 1000, b / 1000, text) for a, b, text in rows] for name, rows in to_tiers(result).items()}
    extent = {"xmin": 0, "xmax": max(result.duration, 0.001, *(rows[-1][1] for rows in tiers.values() if rows))}
    listed = [{"class": "IntervalTier", "name": name, "entries": rows} | extent for name, rows in tiers.items()]
    return str(getTextgridAsStr({"tiers": listed} | extent, "long_textgrid", includeBlankSpaces=True))


def read_textgrid(text: str) -> Annotations:
    """praatio's parser is not used: it takes a file that is cut short for a whole one, and names no line."""
    values = _Values(text)
    values.string()  # the file's type
    if values.string() != "TextGrid":
        raise ValueError("a Praat file, but not a TextGrid")
    values.span()
    tiers = []
    for _ in range(values.number(int) if values.number(str) == "<exists>" else 0):
        kind, name, _ = values.string(), values.string(), values.span()
        rows = []
        for _ in range(values.number(int)):
            start, end = values.span() if kind == "IntervalTier" else (values.number(float),) * 2
            rows.append(said(values.string(), max(0, start), max(0, end)))
        if kind == "IntervalTier":
            tiers.append(Tier(name, rows))
    values.finish()
    return from_tiers(tiers)


class _Values:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        self._matches = (match for match in _VALUE.finditer(text) if match.lastindex)

    def string(self) -> str:
        match = self._next()
        return match[1].replace('""', '"') if match.lastindex == 1 else self._fail(f"expected a text, got {match[0]}")

    def number(self, convert: Callable[[str], T]) -> T:
        match = self._next()
        try:
            return convert(match[2] or "")
        except ValueError:
            self._fail(f"expected a number, got {match[match.lastindex or 0]!r:.40}")

    def span(self) -> tuple[float, float]:
        start, end = self.number(float), self.number(float)
        return (start, end) if start <= end < 1e7 else self._fail(f"{start} to {end} is not a span of seconds")

    def finish(self) -> None:
        if match := next(self._matches, None):
            self._at = match.start()
            self._fail("more tiers or intervals than the file states")

    def _next(self) -> re.Match[str]:
        match = next(self._matches, None) or self._fail("the file ends too early")
        self._at = match.start()
        return match

    def _fail(self, cause: str) -> NoReturn:
        line = self._text.count("\n", 0, self._at) + 1
        with place(f"line {line}"):
            raise ValueError(cause)
