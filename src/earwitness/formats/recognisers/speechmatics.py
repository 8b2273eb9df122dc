"""Speechmatics' `json-v2`, and its first format."""

from bisect import bisect_right
from dataclasses import replace
from typing import Any

import msgspec

from earwitness.core.records import Annotations
from earwitness.files.schema import validate
from earwitness.formats.raw_words import RawWord, annotations
from earwitness.formats.recognisers.fields import Confidence, Name, Text, Time, end_of

_UNKNOWN_SPEAKER = "UU"


class _Alternative(msgspec.Struct):
    content: Text
    confidence: Confidence | None = None
    speaker: Name | None = None
    language: Name | None = None


class _Result(msgspec.Struct):
    start_time: Time | None = None
    end_time: Time | None = None
    type: str = "word"
    alternatives: list[_Alternative] = []
    attaches_to: str | None = None
    channel: Name | None = None


class _AudioEvent(msgspec.Struct):
    type: Text
    start_time: Time
    end_time: Time | None = None
    channel: Name | None = None


class _Document(msgspec.Struct):
    results: list[_Result]
    audio_events: list[_AudioEvent] = []


class _Stretch(msgspec.Struct):
    """A word or a speaker's turn, in the first format."""

    name: Text
    time: Time
    duration: Time
    confidence: Confidence | None = None


class _Job(msgspec.Struct):
    lang: Name | None = None


class _FirstDocument(msgspec.Struct):
    job: _Job
    words: list[_Stretch]
    speakers: list[_Stretch] = []


def read_speechmatics(data: dict[str, Any]) -> Annotations:
    document = validate(data, _Document)
    rows = []
    language = None
    prefix = ""  # punctuation that belongs to the next word
    joins_next = False
    for result in document.results:
        if not result.alternatives:
            continue
        best = result.alternatives[0]
        language = language or best.language
        if result.attaches_to == "next":
            prefix += best.content
            continue
        speaker = None if best.speaker == _UNKNOWN_SPEAKER else best.speaker
        row = RawWord(prefix + best.content, result.start_time, result.end_time, speaker, result.channel)
        row.is_attached = joins_next or result.attaches_to in ("previous", "both")
        rows.append(replace(row, prob=best.confidence))
        prefix = ""
        joins_next = result.attaches_to == "both"
    for event in document.audio_events:
        rows.append(RawWord(event.type, event.start_time, event.end_time, channel=event.channel, is_sound=True))
    return annotations(rows, language=language)


def read_first_speechmatics(data: dict[str, Any]) -> Annotations:
    document = validate(data, _FirstDocument)
    turns = sorted(document.speakers, key=lambda turn: turn.time)
    rows = []
    for word in document.words:
        at = bisect_right(turns, word.time, key=lambda turn: turn.time)
        speaker = turns[max(0, at - 1)].name if turns else None
        rows.append(RawWord(word.name, word.time, end_of(word.time, word.duration), speaker, prob=word.confidence))
    return annotations(rows, language=document.job.lang)
