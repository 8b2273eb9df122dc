"""Azure AI Speech: batch transcription and fast transcription."""

import re
from typing import Any, Self

import msgspec

from earwitness.core.records import Annotations
from earwitness.files.schema import validate
from earwitness.formats.raw_words import RawWord, annotations, word_time
from earwitness.formats.recognisers.fields import Confidence, Milliseconds, Name, Text, Time, end_of
from earwitness.formats.recognisers.repairs import as_displayed

_ISO_DURATION = re.compile(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")


class _Ticks(Time):
    per_second = 10_000_000


class _Duration(float):
    """`"PT1M2.5S"` in a batch, and milliseconds in the preview of fast transcription."""

    def __new__(cls, value: Any) -> Self:
        match = _ISO_DURATION.fullmatch(value) if isinstance(value, str) else None
        if not match:
            return super().__new__(cls, word_time(value, 1000))
        hours, minutes, seconds = (word_time(part) for part in match.groups("0"))
        return super().__new__(cls, word_time(3600 * hours + 60 * minutes + seconds))


class _Timed(msgspec.Struct, kw_only=True, rename="camel"):
    offset_in_ticks: _Ticks | None = None
    duration_in_ticks: _Ticks | None = None
    offset_milliseconds: Milliseconds | None = None
    duration_milliseconds: Milliseconds | None = None
    offset: _Duration | None = None
    duration: _Duration | None = None
    confidence: Confidence | None = None

    @property
    def span(self) -> tuple[float | None, float | None]:
        if self.offset_in_ticks is not None:
            return self.offset_in_ticks, end_of(self.offset_in_ticks, self.duration_in_ticks)
        if self.offset_milliseconds is not None:
            return self.offset_milliseconds, end_of(self.offset_milliseconds, self.duration_milliseconds)
        return self.offset, end_of(self.offset, self.duration)


class _Word(_Timed):
    word: Text | None = None
    display_text: Text | None = None
    text: Text | None = None

    def __post_init__(self) -> None:
        if self.word is None and self.display_text is None and self.text is None:
            raise ValueError("no 'word', 'displayText' or 'text' field")


class _Alternative(msgspec.Struct, rename="camel"):
    display: Text
    confidence: Confidence | None = None
    words: list[_Word] | None = None  # as they were said: lower case, and numbers in words
    display_words: list[_Word] | None = None


class _Phrase(_Timed):
    channel: int = 0
    speaker: Name | None = None
    locale: Name | None = None
    n_best: list[_Alternative] | None = None  # batch
    text: Text | None = None  # fast
    words: list[_Word] | None = None


class _Document(msgspec.Struct, rename="camel"):
    recognized_phrases: list[_Phrase] | None = None
    phrases: list[_Phrase] | None = None


def read_azure(data: dict[str, Any]) -> Annotations:
    document = validate(data, _Document)
    phrases = sorted(document.recognized_phrases or document.phrases or [], key=lambda phrase: phrase.span[0] or 0.0)
    language = next((phrase.locale for phrase in phrases if phrase.locale), None)
    return annotations([row for phrase in phrases for row in _rows(phrase)], language=language)


def _rows(phrase: _Phrase) -> list[RawWord]:
    best = _Alternative(phrase.text or Text(""), phrase.confidence, display_words=phrase.words)
    if phrase.n_best:
        best = phrase.n_best[0]
    words = best.display_words or best.words
    if not words:
        return [RawWord(best.display, *phrase.span, phrase.speaker, phrase.channel, best.confidence, is_phrase=True)]
    scores = {word.span: word.confidence for word in best.words or [] if word.confidence is not None}
    rows = []
    for word in words:
        text = word.display_text or word.text or word.word or ""
        prob = scores.get(word.span, best.confidence) if word.confidence is None else word.confidence
        rows.append(RawWord(text, *word.span, phrase.speaker, phrase.channel, prob))
    return rows if best.display_words else as_displayed(rows, best.display)
