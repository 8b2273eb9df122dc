"""Where in the pauses round a take its clip begins and ends."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earwitness.audio.levels import FRAME_S
from earwitness.core.intervals import Run, runs
from earwitness.core.records import Flags, Word
from earwitness.corpus.tagged.takes import Take

PAD = 11  # frames of pause that a clip keeps, where there are enough
REACH = 150  # frames from the words within which a sentence's first or last sound is sought
STRAY = 3  # words that a recogniser may make of a performed sound


class Sentence(NamedTuple):
    take: Take
    opens_with_tag: bool
    closes_with_tag: bool


class Clip(NamedTuple):
    first: int  # words
    stop: int
    start: float  # seconds
    end: float


class Pauses:
    """`speech` and `loud` say of each frame whether it holds speech, and whether it holds any sound."""

    def __init__(self, words: Sequence[Word], speech: Flags, loud: Flags) -> None:
        self._words, self._speech, self._loud = words, speech & loud, loud

    def clips(self, sentences: Sequence[Sentence]) -> list[Clip]:
        """For sentences in order of time. The clips do not overlap."""
        starts, ends = [], []
        for left, right in zip([None, *sentences], [*sentences, None], strict=True):
            low, high = left.take.stop if left else 0, right.take.first if right else len(self._words)
            low, high = min(low, high), max(low, high)
            # An end that was misheard, or a word that both claim, is settled by the longest pause.
            shared = bool(left and right and left.take.stop > right.take.first)
            tail, head = (left.take.tail if left else 0) + shared, (right.take.head if right else 0) + shared
            stop = self._clearest(low, min(high, low + tail + bool(tail)))
            first = self._clearest(max(stop, high - head - bool(head)), high)
            closes, opens = bool(left and left.closes_with_tag), bool(right and right.opens_with_tag)
            if first == stop or (first - stop <= STRAY and (closes or opens)):
                end, start = self._edges(self._pause(stop)[0], self._pause(first)[1], closes, opens)
            else:
                end, start = (
                    self._edges(*self._pause(stop), closes, False)[0],
                    self._edges(*self._pause(first), False, opens)[1],
                )
            ends.append((stop, end if stop else 0))
            starts.append((first, start))
        last = len(self._loud)
        return [
            Clip(first, stop, round(max(0, start) * FRAME_S, 2), round(min(end, last) * FRAME_S, 2))
            for (first, start), (stop, end) in zip(starts[:-1], ends[1:], strict=True)
        ]

    def _clearest(self, low: int, high: int) -> int:
        return max(range(low, high + 1), key=lambda slot: np.diff(self._pause(slot))[0])

    def _pause(self, slot: int) -> Run:
        """The frames without speech before that word. Past the recording's ends, the pause goes on."""
        words, count = self._words, len(self._speech)
        before = round((words[slot - 1].start + words[slot - 1].end) / 2 / FRAME_S) if slot else 0
        after = round((words[slot].start + words[slot].end) / 2 / FRAME_S) if slot < len(words) else count
        joint = round(words[slot].start / FRAME_S) if slot < len(words) else count
        found = [(before + a, before + b) for a, b in runs(~self._speech[before:after], bridge=2)]
        first, stop = max(found, key=lambda run: run[1] - run[0], default=(joint, joint))
        return (-2 * PAD if slot == 0 else first), (count + 2 * PAD if slot == len(words) else stop)

    def _edges(self, first: int, stop: int, closes: bool, opens: bool) -> tuple[float, float]:
        """The frames at which the clip before a pause ends and the one after it starts, each with its own sound."""
        sounds = [(max(0, first) + a, max(0, first) + b) for a, b in runs(self._loud[max(0, first) : stop], 4)]
        sounds = [
            (a, b) for a, b in sounds if b - a >= 2 and (a > first + 1 or b - a > 6) and (b < stop - 1 or b - a > 6)
        ]
        gaps = list(zip([first, *(b for _, b in sounds)], [*(a for a, _ in sounds), stop], strict=True))
        near = gaps[closes and gaps[0][1] - first < REACH : len(gaps) - (opens and stop - gaps[-1][0] < REACH)]
        quiet = max(near or gaps, key=lambda gap: gap[1] - gap[0])
        end, start = quiet[0] if closes else first, quiet[1] if opens else stop
        middle = sum(quiet) / 2 if closes or opens else (first + stop) / 2
        return min(end + PAD, middle), max(start - PAD, middle)
