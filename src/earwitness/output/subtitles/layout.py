"""Dividing words among cues and lines."""

import math
from dataclasses import dataclass
from itertools import accumulate, pairwise

from earwitness.core.taxonomy import data_table
from earwitness.core.writing import ends_clause, ends_sentence
from earwitness.output.subtitles.preset import Preset
from earwitness.output.subtitles.units import Unit

_BEFORE, _NEVER_AFTER = (frozenset(data_table("breaks")[key].split()) for key in ("before", "never_after"))

LONGEST_PAUSE_S = 1.5  # inside a cue
# Costs, on the scale of `_break_cost`.
EACH_CUE, INNER_SENTENCE_END, PER_PAUSE_S, PER_HURRIED_S, TOO_SHORT, UNEVEN_LINES = 2.5, 1.5, 4.0, 3.0, 12.0, 4.0
LINE_BREAK = 0.5  # a break between lines costs this share of one between cues


@dataclass
class Draft:
    """A cue, with the times of what it shows."""

    start: float
    end: float
    text: str
    has_words: bool
    speaker: str | None = None


def lay_out(units: list[Unit], preset: Preset) -> list[Draft]:
    """The cheapest division, by dynamic programming. A cue holds few words, so the time is linear."""
    layout = _Layout(units, preset)
    best = [0.0] * (len(units) + 1)
    choice = [(0, 0)] * len(units)
    for first in reversed(range(len(units))):
        best[first], stop, lines = min((cost + best[at], at, n) for cost, at, n in layout.cues_from(first))
        choice[first] = stop, lines
    drafts, first = [], 0
    while first < len(units):
        stop, lines = choice[first]
        text = "\n".join(layout.text(*line) for line in pairwise([first, *layout.wrap(first, stop, lines)[1]]))
        shown = units[first:stop]
        drafts.append(Draft(shown[0].start, max(u.end for u in shown), text, not all(u.is_sound for u in shown)))
        first = stop
    return drafts


class _Layout:
    def __init__(self, units: list[Unit], preset: Preset) -> None:
        self._units, self._preset = units, preset
        pairs = list(pairwise(units))
        texts = [" " * unit.spaced + unit.text for unit in units]
        # Each list has an entry for the place before each unit, and one for the end.
        self._widths = [0.0, *accumulate(map(preset.width, texts))]
        self._reading = [0.0, *accumulate(map(preset.reading_time, texts))]
        self._breaks = [0.0, *(_break_cost(*pair) for pair in pairs), 0.0]
        self._joins = [0.0, *(_join_cost(*pair) for pair in pairs), math.inf]
        self._new_line = [False, *(preset.own_line and (a.is_sound or b.is_sound) for a, b in pairs), False]
        self._starts = [*(unit.start for unit in units), math.inf]

    def cues_from(self, first: int) -> list[tuple[float, int, int]]:
        """The cost, the stop and the number of lines of each cue that could begin here."""
        preset, start = self._preset, self._starts[first]
        found: list[tuple[float, int, int]] = []
        cost, lines, line = EACH_CUE, 1, first
        earliest = first  # the last line could begin anywhere from here to `line`
        for stop in range(first + 1, len(self._units) + 1):
            if found:
                cost += self._joins[stop - 1]
                if self._new_line[stop - 1] or self._width(line, stop) > preset.line:
                    lines, line, earliest = lines + 1, stop - 1, stop - 1 if self._new_line[stop - 1] else line + 1
                if lines > preset.lines or self._units[stop - 1].end - start > preset.longest or cost == math.inf:
                    break
            shown = self._starts[stop] - preset.gap - start
            hurried = self._reading[stop] - self._reading[first] - shown
            extra = (PER_HURRIED_S * hurried if hurried > 0 else 0) + (TOO_SHORT if shown < preset.shortest else 0)
            if lines > 1:
                while earliest < line and self._width(earliest, stop) > preset.line:
                    earliest += 1
                extra += LINE_BREAK * min(self._breaks[earliest : line + 1])
            found.append((cost + self._breaks[stop] + extra, stop, lines))
        return found

    def wrap(self, first: int, stop: int, lines: int) -> tuple[float, list[int]]:
        """The cost of the best breaks into so many lines, and where each line stops."""
        if lines == 1:
            too_wide = self._width(first, stop) > self._preset.line and stop > first + 1
            unfit = too_wide or any(self._new_line[first + 1 : stop])
            return math.inf if unfit else UNEVEN_LINES * (self._width(first, stop) / self._preset.line) ** 2, [stop]
        options = []
        for middle in range(first + 1, stop - lines + 2):
            if (top := self.wrap(first, middle, 1)[0]) == math.inf:
                break
            rest, stops = self.wrap(middle, stop, lines - 1)
            options.append((top + self._breaks[middle] + rest, [middle, *stops]))
        return min(options)

    def text(self, first: int, stop: int) -> str:
        return "".join(" " * unit.spaced + unit.text for unit in self._units[first:stop]).lstrip()

    def _width(self, first: int, stop: int) -> float:
        return self._widths[stop] - self._widths[first] - self._units[first].spaced - 1e-6


def _break_cost(before: Unit, after: Unit) -> float:
    last = before.text.lower()
    if last in _NEVER_AFTER:
        return 20.0
    if ends_sentence(last):
        return 0.0
    if ends_clause(last) or before.is_sound or after.is_sound or after.start - before.end >= 0.4:
        return 1.0
    return 6.0 if last in _BEFORE else 2.5 if after.text.lower() in _BEFORE else 4.5


def _join_cost(before: Unit, after: Unit) -> float:
    pause = after.start - before.end
    if pause > LONGEST_PAUSE_S:
        return math.inf
    return PER_PAUSE_S * max(0.0, pause - 0.3) + INNER_SENTENCE_END * ends_sentence(before.text)
