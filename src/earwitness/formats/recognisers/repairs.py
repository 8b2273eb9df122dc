"""Mending words as some recognisers leave them: in pieces, without punctuation, or on the wrong clock."""

import re
from dataclasses import replace
from difflib import SequenceMatcher
from statistics import fmean
from typing import NamedTuple

from earwitness.core.writing import is_opening, is_punctuation, is_unspaced
from earwitness.formats.raw_words import RawWord, check_length

OUTSIDE_S = 0.1  # words that lie this far outside their segment are on another clock
FURTHEST_SKIP = 200  # letters of a text that its words may leave out
LONGEST_DISPLAY = 2000  # words: matching them takes more than linear time

_SPECIAL_TOKEN = re.compile(r"\[_\w+\]|<\|.*\|>")


def without_special_tokens(pieces: list[RawWord]) -> list[RawWord]:
    return [piece for piece in pieces if piece.text and not _SPECIAL_TOKEN.fullmatch(piece.text.strip())]


def whole_words(pieces: list[RawWord]) -> list[RawWord]:
    """A piece without a leading space continues its word, and may even continue a character's bytes."""
    words: list[RawWord] = []
    scores: list[float] = []
    for piece in pieces:
        if not words or piece.text[0].isspace() or is_unspaced(words[-1].text[-1]):
            words.append(replace(piece))
            scores = [] if piece.prob is None else [piece.prob]
            continue
        word = words[-1]
        word.text = (word.text + piece.text).encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
        check_length(word.text)
        if piece.end is not None:
            word.end = piece.end
        if piece.prob is not None and not is_punctuation(piece.text):
            scores.append(piece.prob)
            word.prob = round(fmean(scores), 6)
    return words


def inside_segment(pieces: list[RawWord], start: float | None, end: float | None) -> list[RawWord]:
    """With voice activity detection, whisper.cpp times its tokens in the audio without its silences."""
    times = [time for piece in pieces for time in (piece.start, piece.end) if time is not None]
    if not times or start is None or end is None or not start <= end:
        return pieces
    first, last = min(times), max(times)
    if first >= start - OUTSIDE_S:
        return pieces
    scale = (end - start) / (last - first) if last > first else 0.0

    def moved(time: float | None) -> float | None:
        return None if time is None else start + scale * (time - first)

    return [replace(piece, start=moved(piece.start), end=moved(piece.end), estimated=True) for piece in pieces]


def as_displayed(words: list[RawWord], text: str) -> list[RawWord]:
    """One phrase's words as its text writes them, which may be `200 g.` for `two hundred grams`."""
    tokens = text.split()
    if not tokens or len(tokens) > LONGEST_DISPLAY or any(map(is_unspaced, text)):
        return punctuated(words, text)
    matcher = SequenceMatcher(None, [_letters(word.text) for word in words], [_letters(token) for token in tokens])
    written = []
    for kind, first, stop, first_token, stop_token in matcher.get_opcodes():
        said = words[first:stop]
        shown = tokens[first_token:stop_token]
        if kind == "equal":
            written += [replace(word, text=f" {token}") for word, token in zip(said, shown, strict=True)]
        elif kind == "replace":
            written.append(replace(said[0], text=f" {' '.join(shown)}", end=said[-1].end))
        elif kind == "insert":
            written.append(replace(words[0], text=f" {' '.join(shown)}", start=None, end=None, prob=None))
        else:
            written += [replace(word, text=f" {word.text}") for word in said]
    return written


def punctuated(words: list[RawWord], text: str) -> list[RawWord]:
    """Bare words with the capitals, punctuation and spacing of their text. One that the text lacks stays as it is."""
    reader = _TextReader(text)
    keys = [_letters(word.text) for word in words]
    written = []
    for word, key, next_key in zip(words, keys, [*keys[1:], ""], strict=False):
        if not key:
            if word.text.strip() not in text:  # else the mark comes with the word beside it
                written.append(word)
        elif found := reader.take(key, next_key):
            written.append(replace(word, text=found.text, is_attached=found.is_attached))
        else:
            written.append(replace(word, text=word.text if is_unspaced(key[0]) else f" {word.text}"))
    return written


class _Written(NamedTuple):
    text: str
    is_attached: bool


class _TextReader:
    """Goes through a text, finding each word by its letters alone."""

    def __init__(self, text: str) -> None:
        self._text = text if not text or is_unspaced(text[0]) else f" {text}"
        self._letters = _letters(text)
        self._positions = [at for at, character in enumerate(self._text) if character.isalnum()]
        self._letters_read = 0
        self._text_read = 0

    def take(self, key: str, next_key: str) -> _Written | None:
        """The next word that has these letters, with the marks round it."""
        found = self._find(key, next_key)
        if found is None:
            return None
        first = self._text_read
        is_attached = first > 0 and not self._text[first].isspace()
        if found > self._letters_read:  # the text has more than the words
            space = self._text.rfind(" ", self._positions[found - 1], self._positions[found])
            first = self._positions[found] if space < 0 else space
            is_attached = False
        self._letters_read = found + len(key)
        self._text_read = self._end_of_marks()
        return _Written(self._text[first : self._text_read], is_attached)

    def _find(self, key: str, next_key: str) -> int | None:
        """A word that is not next in the text is believed further on only if the word after it follows there too."""
        start = self._letters_read
        both = key + next_key
        if self._letters.startswith(both, start):
            return start
        if self._letters.startswith(key, start) and self._ends_word(start + len(key)):
            return start
        found = self._letters.find(both, start, start + FURTHEST_SKIP + len(both))
        return None if found < 0 else found

    def _ends_word(self, letters: int) -> bool:
        last = self._positions[letters - 1]
        return is_unspaced(self._text[last]) or not self._text[last + 1 : last + 2].isalnum()

    def _end_of_marks(self) -> int:
        """Where the marks after the last letter that was read end, and those of the next word begin."""
        if self._letters_read == len(self._letters):
            return len(self._text.rstrip())
        stop = self._positions[self._letters_read - 1] + 1
        end = self._positions[self._letters_read]
        last_space = self._text.rfind(" ", stop, end)
        if last_space >= 0:
            end = last_space
        while end > stop and (self._text[end - 1].isspace() or is_opening(self._text[end - 1])):
            end -= 1
        return end


def _letters(text: str) -> str:
    return "".join(character.lower()[0] for character in text if character.isalnum())
