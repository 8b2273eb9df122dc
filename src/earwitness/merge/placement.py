"""Where among the words a sound belongs. Slot k is just before word k."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from earwitness.core.writing import ends_clause, is_punctuation
from earwitness.merge.words import Token

SHORTEST_WORD_S = 0.12
LONGEST_WORD_S = 0.8  # a longer one has probably swallowed a pause


class Timeline:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        # Word order wins over word times. Punctuation takes the time of the word that it follows.
        middles = (0.0 if is_punctuation(token.text) and not token.spaced else token.middle for token in tokens)
        self._middles = list(accumulate(middles, max))

    def slot(self, start: float, end: float) -> int:
        """The slot for a sound that is heard between words.

        Recognisers stretch a word over the pause beside it, so the sound may lie inside a word's times.
        The word was then spoken on the roomier side, unless punctuation shows which side the pause is on.
        """
        slot = bisect_right(self._middles, (start + end) / 2)
        for index in range(max(0, slot - 1), min(slot + 1, len(self.tokens))):
            word = self.tokens[index]
            if min(start - word.start, word.end - end) >= SHORTEST_WORD_S:
                pause_after = ends_clause(word.text)
                pause_before = index > 0 and ends_clause(self.tokens[index - 1].text)
                if pause_after != pause_before:
                    return index + 1 if pause_after else index
        return slot

    def covers_a_word(self, start: float, end: float) -> bool:
        """Whether a whole word is spoken during a sound, and does not merely stretch into it."""
        first, stop = bisect_left(self._middles, start), bisect_right(self._middles, end)
        return any(start <= word.start < word.end <= end for word in self.tokens[first:stop])

    def span(self, start: float, end: float) -> tuple[int, int]:
        """The slots round the words that a sound is heard under. They are equal if there are none."""
        first, stop = bisect_left(self._middles, start), bisect_right(self._middles, end)
        if first < stop:
            return first, stop
        for index in range(max(0, first - 1), min(first + 1, len(self.tokens))):
            word = self.tokens[index]
            if word.start < (start + end) / 2 < word.end <= word.start + LONGEST_WORD_S:
                return index, max(index + 1, bisect_right(self._middles, self._middles[index]))
        slot = self.slot(start, end)
        return slot, slot
