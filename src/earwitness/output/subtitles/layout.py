"""Dividing words among cues and lines."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from earwitness.output.subtitles.phrasing import Boundary, Unit
from earwitness.output.subtitles.preset import Preset
from earwitness.output.subtitles.units import SILENCE_S

LONGEST_PAUSE_S = 1.5  # inside a cue, unless a break there would strand a word
FREE_PAUSE_S = 0.3
ORPHAN = 0.25  # of a line: a shorter piece of a clause must not stand apart from the rest

# Costs, all on one scale.
BREAK_COSTS = {
    Boundary.SENTENCE: 0.0,
    Boundary.CLAUSE: 1.0,
    Boundary.PAUSE: 1.5,
    Boundary.PHRASE: 2.5,
    Boundary.WORD: 4.5,
    Boundary.WEAK: 7.0,
    Boundary.BOUND: 25.0,
}
EACH_CUE = 2.5
EACH_ORPHAN = 7.0
INNER_SENTENCE_END = 1.5
PER_PAUSE_S = 4.0
PER_HURRIED_S = 3.0
TOO_SHORT = 12.0
UNEVEN_LINES = 4.0
LINE_BREAK = 0.5  # a break between lines costs this share of one between cues


@dataclass
class Draft:
    """A cue, with the times of what it shows."""

    start: float
    end: float
    text: str
    words: str  # the text without its labels
    speaker: str | None = None
    is_right_to_left: bool = False


Choice = tuple[float, int, int]  # a cue's cost, the unit after its last, and its number of lines


def lay_out(units: list[Unit], preset: Preset) -> list[Draft]:
    """The cheapest division, by dynamic programming. A cue holds few words, so the time is linear."""
    layout = _Layout(units, preset)
    best: list[Choice] = [(0.0, len(units), 0)] * (len(units) + 1)  # of the units from each one on
    for first in reversed(range(len(units))):
        best[first] = min((cost + best[stop][0], stop, lines) for cost, stop, lines in layout.cues_from(first))
    drafts = []
    first = 0
    while first < len(units):
        _, stop, lines = best[first]
        _, line_stops = layout.wrap(first, stop, lines)
        text = "\n".join(_text(units[a:b]) for a, b in pairwise([first, *line_stops]))
        shown = units[first:stop]
        words = _text([unit for unit in shown if not unit.is_sound])
        drafts.append(Draft(shown[0].start, max(unit.end for unit in shown), text, words))
        first = stop
    return drafts


def _text(units: list[Unit]) -> str:
    return "".join(unit.spaced_text for unit in units).lstrip()


class _Layout:
    """Each list has an entry for the place before each unit, and one for the end."""

    def __init__(self, units: list[Unit], preset: Preset) -> None:
        self._units = units
        self._preset = preset
        texts = [unit.spaced_text for unit in units]
        self._widths = [0.0, *accumulate(map(preset.width, texts))]
        # A line that begins with a unit does not show its space, and may reach this far.
        self._margins = [width + 1 if unit.spaced else width for unit, width in zip(units, self._widths, strict=False)]
        self._reaches = [margin + preset.line + 1e-6 for margin in self._margins]
        self._reading = [0.0, *accumulate(map(preset.reading_time, texts))]
        self._starts = [*(unit.start for unit in units), math.inf]
        self._new_line = [False, *(preset.own_line and (a.is_sound or b.is_sound) for a, b in pairwise(units)), False]
        inner = range(1, len(units))
        self._breaks = [0.0, *map(self._break_cost, inner), 0.0]
        self._joins = [0.0, *map(self._join_cost, inner), math.inf]

    def cues_from(self, first: int) -> Iterator[Choice]:
        """Each cue that could begin here. Its lines are filled greedily, to count them."""
        cost = EACH_CUE
        lines = 1
        latest = first  # the last line could begin anywhere from `earliest` to here
        earliest = first
        yield cost + self._cue_cost(first, first + 1), first + 1, lines
        for added in range(first + 1, len(self._units)):
            stop = added + 1
            cost += self._joins[added]
            if self._new_line[added] or self._widths[stop] > self._reaches[latest]:
                lines += 1
                earliest = added if self._new_line[added] else latest + 1
                latest = added
            is_too_long = self._units[added].end - self._starts[first] > self._preset.longest
            if lines > self._preset.lines or is_too_long or cost == math.inf:
                return
            line_cost = 0.0
            if lines > 1:
                while earliest < latest and self._widths[stop] > self._reaches[earliest]:
                    earliest += 1
                line_cost = LINE_BREAK * min(self._breaks[earliest : latest + 1])
            yield cost + line_cost + self._cue_cost(first, stop), stop, lines

    def wrap(self, first: int, stop: int, lines: int) -> tuple[float, list[int]]:
        """The cost of the best breaks into so many lines, and where each line stops."""
        if lines == 1:
            return self._line_cost(first, stop), [stop]
        options = []
        for middle in range(first + 1, stop - lines + 2):
            top = self._line_cost(first, middle)
            if top == math.inf:
                break
            rest, stops = self.wrap(middle, stop, lines - 1)
            options.append((top + self._breaks[middle] + rest, [middle, *stops]))
        return min(options)

    def _cue_cost(self, first: int, stop: int) -> float:
        """Of ending there, with the time that this leaves for reading."""
        cost = self._breaks[stop]
        shown = self._starts[stop] - self._preset.gap - self._starts[first]
        reading = self._reading[stop] - self._reading[first]
        if shown < reading:
            cost += PER_HURRIED_S * (reading - shown)
        if shown < self._preset.shortest:
            cost += TOO_SHORT
        return cost

    def _line_cost(self, first: int, stop: int) -> float:
        is_too_wide = self._widths[stop] > self._reaches[first]
        if stop > first + 1 and (is_too_wide or any(self._new_line[first + 1 : stop])):
            return math.inf
        return UNEVEN_LINES * (self._width(first, stop) / self._preset.line) ** 2

    def _break_cost(self, at: int) -> float:
        cost = BREAK_COSTS[self._units[at].boundary]
        return cost + EACH_ORPHAN if self._leaves_orphan(at) else cost

    def _leaves_orphan(self, at: int) -> bool:
        """Whether a break here parts the first or last few letters of a clause from the rest."""
        if self._ends_clause(at) or self._units[at].is_sound or self._units[at - 1].is_sound:
            return False
        shortest = ORPHAN * self._preset.line
        for step in (1, -1):
            edge = at + step
            while self._width(min(at, edge), max(at, edge)) <= shortest and abs(edge - at) <= 5:
                if self._ends_clause(edge):
                    return True
                edge += step
        return False

    def _ends_clause(self, at: int) -> bool:
        return at in (0, len(self._units)) or self._units[at].boundary <= Boundary.CLAUSE

    def _join_cost(self, at: int) -> float:
        after = self._units[at]
        pause = after.start - self._units[at - 1].end
        would_strand = self._breaks[at] >= EACH_ORPHAN
        if pause > (SILENCE_S if would_strand else LONGEST_PAUSE_S):
            return math.inf
        cost = PER_PAUSE_S * max(0.0, min(pause, LONGEST_PAUSE_S) - FREE_PAUSE_S)
        if after.boundary is Boundary.SENTENCE and not self._units[at - 1].is_sound:
            cost += INNER_SENTENCE_END
        return cost

    def _width(self, first: int, stop: int) -> float:
        return self._widths[stop] - self._margins[first]
