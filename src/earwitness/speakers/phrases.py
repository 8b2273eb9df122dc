"""Runs of words that one speaker most likely said, and that are about as long as a speaker model likes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from earwitness.core.records import Word
from earwitness.core.writing import ends_clause, ends_sentence

PAUSE_S = 0.2  # a new speaker may begin after this
LONGEST_S = 2.4
SHORTEST_PART_S = 0.4


class Phrase(NamedTuple):
    first: int  # words
    stop: int
    start: float
    end: float


def phrases(words: Sequence[Word]) -> list[Phrase]:
    """Every word, in order. A phrase ends at a pause or with a sentence."""
    found: list[Phrase] = []
    first = 0
    for stop in range(1, len(words) + 1):
        if stop == len(words) or _may_change(words[stop - 1], words[stop]):
            found += divided(words, _phrase(words, first, stop), LONGEST_S)
            first = stop
    return found


def divided(words: Sequence[Word], phrase: Phrase, longest: float) -> Iterator[Phrase]:
    """Cut between words, at the clearest break near the middle, until the parts are short enough."""
    waiting = [phrase]
    while waiting:
        part = waiting.pop()
        at = _best_cut(words, part) if part.end - part.start > longest else None
        if at is None:
            yield part
        else:
            waiting += [_phrase(words, at, part.stop), _phrase(words, part.first, at)]


def _may_change(word: Word, following: Word) -> bool:
    return abs(following.start - word.end) >= PAUSE_S or ends_sentence(word.word) or word.speaker != following.speaker


def _phrase(words: Sequence[Word], first: int, stop: int) -> Phrase:
    return Phrase(first, stop, words[first].start, max(word.end for word in words[first:stop]))


def _best_cut(words: Sequence[Word], phrase: Phrase) -> int | None:
    merits = {}
    for at in range(phrase.first + 1, phrase.stop):
        before, after = words[at - 1], words[at]
        shorter = min(before.end - phrase.start, phrase.end - after.start)
        if shorter >= SHORTEST_PART_S:
            merits[at] = shorter + 3 * (after.start - before.end) + (0.5 if ends_clause(before.word) else 0.0)
    return max(merits, key=merits.__getitem__, default=None)
