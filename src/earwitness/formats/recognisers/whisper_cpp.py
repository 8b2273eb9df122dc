"""whisper.cpp's `-oj` and `-ojf`."""

from typing import Any

import msgspec

from earwitness.core.records import Annotations
from earwitness.files.schema import validate
from earwitness.formats.raw_words import RawWord, annotations
from earwitness.formats.recognisers.fields import Confidence, Milliseconds, Name, Text
from earwitness.formats.recognisers.repairs import inside_segment, whole_words, without_special_tokens


class _Offsets(msgspec.Struct, frozen=True, rename={"start": "from", "end": "to"}):
    start: Milliseconds | None = None
    end: Milliseconds | None = None


class _Token(msgspec.Struct):
    text: Text
    offsets: _Offsets = _Offsets()
    p: Confidence | None = None


class _Segment(_Token):
    tokens: list[_Token] | None = None
    speaker: Name | None = None


class _Summary(msgspec.Struct, frozen=True):
    language: Name | None = None


class _Document(msgspec.Struct):
    transcription: list[_Segment]
    result: _Summary = _Summary()


def read_whisper_cpp(data: dict[str, Any]) -> Annotations:
    document = validate(data, _Document)
    pieces = [piece for segment in document.transcription for piece in _pieces(segment)]
    return annotations(whole_words(pieces), language=document.result.language)


def _pieces(segment: _Segment) -> list[RawWord]:
    tokens = without_special_tokens([_row(token, segment.speaker) for token in segment.tokens or []])
    if any(token.end for token in tokens):
        return inside_segment(tokens, segment.offsets.start, segment.offsets.end)
    return without_special_tokens([_row(segment, segment.speaker)])


def _row(token: _Token, speaker: str | None) -> RawWord:
    return RawWord(token.text, token.offsets.start, token.offsets.end, speaker, prob=token.p)
