"""Amazon Transcribe's batch jobs."""

from typing import Any

import msgspec

from earwitness.core.records import Annotations
from earwitness.files.schema import validate
from earwitness.formats.raw_words import RawWord, annotations
from earwitness.formats.recognisers.fields import Confidence, Name, Text, Time


class _Alternative(msgspec.Struct):
    content: Text
    confidence: Confidence | None = None


class _Item(msgspec.Struct):
    alternatives: list[_Alternative]
    start_time: Time | None = None
    end_time: Time | None = None
    speaker_label: Name | None = None


class _Channel(msgspec.Struct):
    items: list[_Item]
    channel_label: Name | None = None


class _Channels(msgspec.Struct):
    channels: list[_Channel]


class _SpeakersItem(msgspec.Struct):
    start_time: Time
    speaker_label: Name


class _SpeakersSegment(msgspec.Struct):
    items: list[_SpeakersItem] = []


class _Speakers(msgspec.Struct):
    segments: list[_SpeakersSegment] = []


class _Results(msgspec.Struct):
    items: list[_Item] = []
    channel_labels: _Channels | None = None
    speaker_labels: _Speakers | None = None
    language_code: Name | None = None


class _Document(msgspec.Struct):
    results: _Results


def read_aws(data: dict[str, Any]) -> Annotations:
    results = validate(data, _Document).results
    segments = results.speaker_labels.segments if results.speaker_labels else []
    speakers: dict[Time | None, Name] = {}
    for segment in segments:
        speakers |= {item.start_time: item.speaker_label for item in segment.items}
    channels = results.channel_labels.channels if results.channel_labels else [_Channel(results.items)]
    rows = []
    for channel in channels:
        for item in channel.items:
            if not item.alternatives:
                continue
            best = item.alternatives[0]
            speaker = item.speaker_label or speakers.get(item.start_time)
            prob = None if item.start_time is None else best.confidence  # punctuation's is always 0
            rows.append(RawWord(best.content, item.start_time, item.end_time, speaker, channel.channel_label, prob))
    return annotations(rows, language=results.language_code)
