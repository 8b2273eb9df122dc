"""AssemblyAI's transcripts, and its sentences and paragraphs."""

from typing import Any

import msgspec

from earwitness.core.records import Annotations
from earwitness.files.schema import validate
from earwitness.formats.raw_words import RawWord, annotations
from earwitness.formats.recognisers.fields import Confidence, Milliseconds, Name, Text


class _Word(msgspec.Struct):
    text: Text
    start: Milliseconds | None = None
    end: Milliseconds | None = None
    confidence: Confidence | None = None
    speaker: Name | None = None
    channel: Name | None = None


class _Passage(msgspec.Struct):
    words: list[_Word]
    speaker: Name | None = None


class _Document(msgspec.Struct):
    words: list[_Word] | None = None
    utterances: list[_Passage] | None = None
    sentences: list[_Passage] | None = None
    paragraphs: list[_Passage] | None = None
    language_code: Name | None = None


def read_assemblyai(data: dict[str, Any]) -> Annotations:
    document = validate(data, _Document)
    passages = document.utterances or document.sentences or document.paragraphs or []
    if document.words:
        passages = [_Passage(document.words)]
    rows = [
        RawWord(word.text, word.start, word.end, word.speaker or passage.speaker, word.channel, word.confidence)
        for passage in passages
        for word in passage.words
    ]
    return annotations(rows, language=document.language_code)
