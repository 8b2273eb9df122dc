"""Rev AI's transcripts, and those of Rev's own transcribers."""

from typing import Any

import msgspec

from earwitness.core.records import Annotations
from earwitness.files.schema import validate
from earwitness.formats.raw_words import RawWord, annotations
from earwitness.formats.recognisers.fields import Confidence, Name, Text, Time


class _Element(msgspec.Struct):
    value: Text
    type: str = "text"
    ts: Time | None = None
    end_ts: Time | None = None
    timestamp: Time | None = None
    end_timestamp: Time | None = None
    confidence: Confidence | None = None


class _SpeakerInfo(msgspec.Struct):
    display_name: Name | None = None


class _Monologue(msgspec.Struct):
    elements: list[_Element]
    speaker: Name | None = None
    speaker_name: Name | None = None
    speaker_info: _SpeakerInfo | None = None


class _Document(msgspec.Struct):
    monologues: list[_Monologue]


def read_rev(data: dict[str, Any]) -> Annotations:
    rows = []
    for monologue in validate(data, _Document).monologues:
        speaker = monologue.speaker_name or monologue.speaker
        if monologue.speaker_info and monologue.speaker_info.display_name:
            speaker = monologue.speaker_info.display_name
        rows.append(RawWord(" ", None, None, speaker))
        for element in monologue.elements:
            start = element.timestamp if element.ts is None else element.ts
            end = element.end_timestamp if element.end_ts is None else element.end_ts
            text = f"[{element.value}]" if element.type == "tag" else element.value
            rows.append(RawWord(text, start, end, speaker, prob=element.confidence))
    return annotations(rows)
