"""ElevenLabs' Scribe."""

import math
from typing import Any

import msgspec

from earwitness.core.records import Annotations
from earwitness.files.schema import validate
from earwitness.formats.raw_words import RawWord, annotations
from earwitness.formats.recognisers.fields import Name, Text, Time


class _Word(msgspec.Struct):
    text: Text
    start: Time | None = None
    end: Time | None = None
    type: str = "word"
    speaker_id: Name | None = None
    channel_index: int | None = None
    logprob: float | None = None


class _Transcript(msgspec.Struct):
    words: list[_Word]
    language_code: Name | None = None
    channel_index: int | None = None


class _ByChannel(msgspec.Struct):
    transcripts: list[_Transcript]


def read_elevenlabs(data: dict[str, Any]) -> Annotations:
    transcripts = validate(data, _ByChannel).transcripts if "transcripts" in data else [validate(data, _Transcript)]
    rows = [_row(word, transcript) for transcript in transcripts for word in transcript.words]
    return annotations(rows, language=transcripts[0].language_code if transcripts else None)


def _row(word: _Word, transcript: _Transcript) -> RawWord:
    channel = transcript.channel_index if word.channel_index is None else word.channel_index
    prob = None if word.logprob is None else round(math.exp(min(word.logprob, 0.0)), 6)
    return RawWord(word.text, word.start, word.end, word.speaker_id, channel, prob, is_sound=word.type == "audio_event")
