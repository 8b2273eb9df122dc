"""Praat's TextGrid, in its long and short text forms."""

import re
from collections.abc import Callable
from typing import NoReturn, TypeVar

from earwitness.core.records import Annotations
from earwitness.files.text import LONGEST_S, place
from earwitness.formats.raw_words import RawWord
from earwitness.formats.tiers import Interval, Tier, from_tiers, to_tiers
from earwitness.merge.result import Result

T = TypeVar("T")

# Praat reads both forms as one stream of strings and free-standing values, and skips the names between them.
_VALUE = re.compile(
    r"""
    "(?P<string>(?:[^"]++|"")*+)"
    | (?:(?<!\S)|(?<==))(?P<number>[-+.\d<]\S*)
    | =[ \t]*+(?P<other>[^\s"\d<+.-]\S*)
    | ![^\n]*  # a comment
    """,
    re.VERBOSE,
)


def write_textgrid(result: Result) -> str:
    """In the long form, laid out as Praat does it."""
    tiers = to_tiers(result)
    last_ends = (intervals[-1][1] / 1000 for intervals in tiers.values() if intervals)
    duration = max(result.duration, 0.001, *last_ends)
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *_span_lines(0, duration, depth=0)]
    lines += ["tiers? <exists> ", _field("size", len(tiers), depth=0), "item []: "]
    for tier_number, (name, intervals) in enumerate(tiers.items(), 1):
        filled = _with_blanks(intervals, duration)
        lines.append(f"    item [{tier_number}]:")
        lines += [_field("class", "IntervalTier", depth=2), _field("name", name, depth=2)]
        lines += [*_span_lines(0, duration, depth=2), _field("intervals: size", len(filled), depth=2)]
        for number, (start, end, text) in enumerate(filled, 1):
            lines.append(f"        intervals [{number}]:")
            lines += [*_span_lines(start, end, depth=3), _field("text", text, depth=3)]
    return "\n".join(lines) + "\n"


def _with_blanks(intervals: list[Interval], duration: float) -> list[tuple[float, float, str]]:
    """In seconds. Praat wants every moment of a tier inside an interval."""
    filled = []
    reached = 0.0
    for start, end, text in intervals:
        if reached < start / 1000:
            filled.append((reached, start / 1000, ""))
        reached = end / 1000
        filled.append((start / 1000, reached, text))
    if reached < duration:
        filled.append((reached, duration, ""))
    return filled


def _span_lines(start: float, end: float, depth: int) -> list[str]:
    return [_field("xmin", start, depth), _field("xmax", end, depth)]


def _field(name: str, value: str | float, depth: int) -> str:
    written = _quoted(value) if isinstance(value, str) else str(value).removesuffix(".0")
    return f"{'    ' * depth}{name} = {written} "


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def read_textgrid(text: str) -> Annotations:
    values = _Values(text)
    values.string()  # the file's type
    if values.string() != "TextGrid":
        raise ValueError("a Praat file, but not a TextGrid")
    values.span()
    has_tiers = values.number(str) == "<exists>"
    tier_count = values.number(int) if has_tiers else 0
    tiers = []
    for _ in range(tier_count):
        kind = values.string()
        name = values.string()
        values.span()
        if kind == "IntervalTier":
            tiers.append(Tier(name, _intervals(values)))
        else:
            _skip_points(values)
    values.finish()
    return from_tiers(tiers)


def _intervals(values: "_Values") -> list[RawWord]:
    rows = []
    for _ in range(values.number(int)):
        start, end = values.span()
        rows.append(RawWord(values.string(), max(0.0, start), max(0.0, end)))
    return rows


def _skip_points(values: "_Values") -> None:
    for _ in range(values.number(int)):
        values.number(float)
        values.string()


class _Values:
    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0
        self._matches = (match for match in _VALUE.finditer(text) if match.lastgroup)

    def string(self) -> str:
        match = self._next()
        if match["string"] is None:
            self._fail(f"expected a text, got {match[0]:.40}")
        return str(match["string"]).replace('""', '"')

    def number(self, convert: Callable[[str], T]) -> T:
        match = self._next()
        try:
            return convert(match["number"] or "")
        except ValueError:
            self._fail(f"expected a number, got {match[match.lastgroup or 0]!r:.40}")

    def span(self) -> tuple[float, float]:
        start = self.number(float)
        end = self.number(float)
        if not start <= end < LONGEST_S:
            self._fail(f"{start} to {end} is not a span of seconds")
        return start, end

    def finish(self) -> None:
        if match := next(self._matches, None):
            self._position = match.start()
            self._fail("more tiers or intervals than the file states")

    def _next(self) -> re.Match[str]:
        match = next(self._matches, None)
        if match is None:
            self._fail("the file ends too early")
        self._position = match.start()
        return match

    def _fail(self, cause: str) -> NoReturn:
        line = self._text.count("\n", 0, self._position) + 1
        with place(f"line {line}"):
            raise ValueError(cause)
