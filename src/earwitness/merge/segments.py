"""Words gathered into sentences. Segments are derived, so they are never out of step with the words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from earwitness.core.records import Word
from earwitness.core.writing import ends_clause, ends_sentence, spaces_before

PAUSE_S = 1.5  # which ends a segment even without a full stop
LONG_S = 20.0  # after this, a comma ends one too
LONGEST_S = 30.0
ABBREVIATION = 4  # the most characters in one such as `Mrs.`
AFTER_ABBREVIATION_S = 0.25  # the longest pause


@dataclass(frozen=True)
class Segment:
    """A sentence, or a part of one, by one speaker and in one language. `text` has no tags."""

    start: float
    end: float
    text: str
    language: str | None = None
    speaker: str | None = None
    words: Sequence[Word] = field(default=(), repr=False)

    def to_dict(self) -> dict[str, Any]:
        """As in the JSON record, which lists the words apart."""
        record: dict[str, Any] = {"start": self.start, "end": self.end, "text": self.text, "language": self.language}
        if self.speaker is not None:
            record["speaker"] = self.speaker
        return record


def as_segments(words: Iterable[Word], language: str | None = None) -> list[Segment]:
    """`language` is for words that name none. Later words can change only the last segment."""
    groups: list[list[Word]] = []
    for word in words:
        if not word.word.strip():
            continue
        if groups and not _ends_before(groups[-1], word):
            groups[-1].append(word)
        else:
            groups.append([word])
    return [_segment(group, language) for group in groups]


def _ends_before(group: Sequence[Word], word: Word) -> bool:
    last = group[-1]
    pause = word.start - last.end
    length = word.end - group[0].start
    if (word.speaker, word.language) != (last.speaker, last.language) or pause >= PAUSE_S or length > LONGEST_S:
        return True
    text = last.word.strip()
    if length > LONG_S and ends_clause(text):
        return True
    if _may_be_abbreviation(text) and pause < AFTER_ABBREVIATION_S:
        return False
    return ends_sentence(text) and not word.word.strip()[0].islower()


def _may_be_abbreviation(text: str) -> bool:
    return text.endswith(".") and text[0].isupper() and len(text) <= ABBREVIATION


def _segment(words: Sequence[Word], language: str | None) -> Segment:
    spaces = spaces_before(word.word for word in words)
    text = ""
    for word, spaced in zip(words, spaces, strict=True):
        if spaced:
            text += " "
        text += word.word.strip()
    first = words[0]
    end = max(word.end for word in words)
    return Segment(first.start, end, text, first.language or language, first.speaker, tuple(words))
