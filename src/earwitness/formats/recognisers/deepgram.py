"""Deepgram's pre-recorded transcripts."""

from typing import Any

import msgspec

from earwitness.core.records import Annotations
from earwitness.files.schema import validate
from earwitness.formats.raw_words import RawWord, annotations
from earwitness.formats.recognisers.fields import Confidence, Name, Text, Time


class _Word(msgspec.Struct):
    word: Text
    punctuated_word: Text | None = None
    start: Time | None = None
    end: Time | None = None
    confidence: Confidence | None = None
    speaker: Name | None = None


class _Alternative(msgspec.Struct):
    words: list[_Word]


class _Channel(msgspec.Struct):
    alternatives: list[_Alternative]
    detected_language: Name | None = None


class _Results(msgspec.Struct):
    channels: list[_Channel]


class _Document(msgspec.Struct):
    results: _Results


def read_deepgram(data: dict[str, Any]) -> Annotations:
    channels = validate(data, _Document).results.channels
    rows = []
    for number, channel in enumerate(channels):
        if not channel.alternatives:
            continue
        for word in channel.alternatives[0].words:
            text = word.punctuated_word or word.word
            rows.append(RawWord(text, word.start, word.end, word.speaker, number, word.confidence))
    languages = (channel.detected_language for channel in channels)
    return annotations(rows, language=next(filter(None, languages), None))
