"""Where in the pauses round a take its clip begins and ends. A slot is the place before the word of that number."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from earwitness.audio.levels import FRAME_S
from earwitness.core.intervals import Run, runs
from earwitness.core.records import Flags, Word
from earwitness.corpus.tagged.takes import Take

PAD = 11  # frames of pause that a clip keeps, where there are enough
REACH = 150  # frames from the words within which a sentence's first or last sound is sought
STRAY = 3  # words that a recogniser may make of a performed sound
SHORTEST_SOUND = 2  # frames
LONGEST_WORD_EDGE = 6  # frames of sound at a pause's edge that still belong to the word beside it


class ReadSentence(NamedTuple):
    take: Take
    opens_with_tag: bool
    closes_with_tag: bool


class ClipBounds(NamedTuple):
    first: int  # words
    stop: int
    start: float  # seconds
    end: float


class _Boundary(NamedTuple):
    slot: int
    frame: float


class BoundaryFinder:
    """`speech` and `loud` say of each frame whether it holds speech, and whether it holds any sound."""

    def __init__(self, words: Sequence[Word], speech: Flags, loud: Flags) -> None:
        self._words = words
        self._speech = speech & loud
        self._loud = loud

    def clips(self, sentences: Sequence[ReadSentence]) -> list[ClipBounds]:
        """For sentences in order of time. The clips do not overlap."""
        before_all = ReadSentence(Take(0, 0, 0, 0, 0.0), False, False)
        after_all = ReadSentence(Take(len(self._words), len(self._words), 0, 0, 0.0), False, False)
        gaps = [self._between(left, right) for left, right in pairwise([before_all, *sentences, after_all])]
        clips = []
        for (_, start), (end, _) in pairwise(gaps):
            start_s = round(max(0, start.frame) * FRAME_S, 2)
            end_s = round(min(end.frame, len(self._loud)) * FRAME_S, 2)
            clips.append(ClipBounds(start.slot, end.slot, start_s, end_s))
        return clips

    def _between(self, left: ReadSentence, right: ReadSentence) -> tuple[_Boundary, _Boundary]:
        """The end of one sentence's clip, and the start of the next one's."""
        stop, first = self._slots(left.take, right.take)
        closes = left.closes_with_tag
        opens = right.opens_with_tag
        pause_after = self._pause(stop)
        pause_before = self._pause(first)
        only_a_sound_between = (closes or opens) and first - stop <= STRAY
        if first == stop or only_a_sound_between:
            end, start = self._divide((pause_after[0], pause_before[1]), closes, opens)
        else:  # other speech lies between them, such as a false start
            end, _ = self._divide(pause_after, closes, False)
            _, start = self._divide(pause_before, False, opens)
        if stop == 0:
            end = 0
        return _Boundary(stop, end), _Boundary(first, start)

    def _slots(self, left: Take, right: Take) -> tuple[int, int]:
        """Where the left sentence's words stop, and the right one's begin.

        An end that was misheard, or a word that both claim, is settled by the longest pause.
        """
        low, high = sorted((left.stop, right.first))
        tail = left.tail
        head = right.head
        if left.stop > right.first:
            tail += 1
            head += 1
        stop = self._longest_pause(low, min(high, low + _slots_to_try(tail)))
        first = self._longest_pause(max(stop, high - _slots_to_try(head)), high)
        return stop, first

    def _longest_pause(self, low: int, high: int) -> int:
        return max(range(low, high + 1), key=lambda slot: _length(self._pause(slot)))

    def _pause(self, slot: int) -> Run:
        """The longest stretch without speech at a slot. Past the recording's ends, the pause goes on."""
        at_start = slot == 0
        at_end = slot == len(self._words)
        frames = len(self._speech)
        earliest = 0 if at_start else _middle_frame(self._words[slot - 1])
        latest = frames if at_end else _middle_frame(self._words[slot])
        pauses = [(earliest + a, earliest + b) for a, b in runs(~self._speech[earliest:latest], bridge=2)]
        if pauses:
            first, stop = max(pauses, key=_length)
        else:
            first = stop = frames if at_end else round(self._words[slot].start / FRAME_S)
        if at_start:
            first = -2 * PAD
        if at_end:
            stop = frames + 2 * PAD
        return first, stop

    def _divide(self, pause: Run, closes: bool, opens: bool) -> tuple[float, float]:
        """The frames at which the clip before a pause ends and the one after it starts.

        The first keeps a sound of the pause if it `closes` with a tag, and the second if it `opens` with one.
        """
        quiet = self._parting_silence(pause, closes, opens) if closes or opens else pause
        end = quiet[0] if closes else pause[0]
        start = quiet[1] if opens else pause[1]
        middle = sum(quiet) / 2
        return min(end + PAD, middle), max(start - PAD, middle)

    def _parting_silence(self, pause: Run, closes: bool, opens: bool) -> Run:
        """The longest silence that does not come between a sentence and its own sound."""
        first, stop = pause
        sounds = self._sounds(pause)
        starts = [first, *(end for _, end in sounds)]
        ends = [*(start for start, _ in sounds), stop]
        silences = list(zip(starts, ends, strict=True))
        allowed = silences
        if closes and _length(silences[0]) < REACH:
            allowed = allowed[1:]
        if opens and _length(silences[-1]) < REACH:
            allowed = allowed[:-1]
        return max(allowed or silences, key=_length)

    def _sounds(self, pause: Run) -> list[Run]:
        first, stop = pause
        offset = max(0, first)
        sounds = []
        for a, b in runs(self._loud[offset:stop], bridge=4):
            touches_a_word = offset + a <= first + 1 or offset + b >= stop - 1
            shortest = LONGEST_WORD_EDGE + 1 if touches_a_word else SHORTEST_SOUND
            if b - a >= shortest:
                sounds.append((offset + a, offset + b))
        return sounds


def _slots_to_try(unmatched_words: int) -> int:
    """A misheard word may have been written as two."""
    return unmatched_words + 1 if unmatched_words else 0


def _middle_frame(word: Word) -> int:
    return round((word.start + word.end) / 2 / FRAME_S)


def _length(run: Run) -> int:
    return run[1] - run[0]
