"""Mending words as some recognisers leave them: in pieces, without punctuation, or on the wrong clock."""

import re
from dataclasses import replace
from statistics import fmean

from earwitness.core.writing import is_opening, is_punctuation, is_unspaced
from earwitness.formats.raw_words import RawWord, check_length

OUTSIDE_S = 0.1  # words that lie this far outside their segment are on another clock
FURTHEST_SKIP = 200  # letters of a text that its words may leave out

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


def punctuated(words: list[RawWord], text: str) -> list[RawWord]:
    """Bare words with the capitals, punctuation and spacing of their text. One that the text lacks stays as it is."""
    if text and not is_unspaced(text[0]):
        text = f" {text}"
    positions = [at for at, character in enumerate(text) if character.isalnum()]
    letters = _letters(text)
    keys = [_letters(word.text) for word in words]
    written = []
    reached = 0  # in the letters
    used = 0  # in the text
    for word, key, next_key in zip(words, keys, [*keys[1:], ""], strict=False):
        found = _find(letters, key, next_key, reached)
        if found is not None and not letters.startswith(next_key or " ", found + len(key)):
            last = positions[found + len(key) - 1]
            if text[last + 1 : last + 2].isalnum() and not is_unspaced(text[last]):
                found = None  # it is only the start of another word
        if found is None:
            if key:
                written.append(replace(word, text=word.text if is_unspaced(key[0]) else f" {word.text}"))
            elif word.text.strip() not in text:  # else the mark comes with the word beside it
                written.append(word)
            continue
        used_before = used
        first = used
        if found > reached:  # the text has more than the words
            space = text.rfind(" ", positions[found - 1], positions[found])
            first = positions[found] if space < 0 else space
        reached = found + len(key)
        following = positions[reached] if reached < len(positions) else None
        used = _end_of_punctuation(text, positions[reached - 1] + 1, following)
        is_attached = first == used_before and first > 0 and not text[first].isspace()
        written.append(replace(word, text=text[first:used], is_attached=is_attached))
    return written


def _letters(text: str) -> str:
    return "".join(character.lower()[0] for character in text if character.isalnum())


def _find(letters: str, key: str, next_key: str, reached: int) -> int | None:
    """A word that is not next in the text is believed further on only if the word after it follows there too."""
    if not key:
        return None
    if letters.startswith(key, reached):
        return reached
    found = letters.find(key + next_key, reached, reached + FURTHEST_SKIP + len(key + next_key))
    return None if found < 0 else found


def _end_of_punctuation(text: str, stop: int, following: int | None) -> int:
    """Where the marks after a word's last letter end, and those of the word at `following` begin."""
    if following is None:
        return len(text.rstrip())
    end = following
    last_space = text.rfind(" ", stop, following)
    if last_space >= 0:
        end = last_space
    while end > stop and (text[end - 1].isspace() or is_opening(text[end - 1])):
        end -= 1
    return end
