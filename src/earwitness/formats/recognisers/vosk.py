"""Vosk: a result for each utterance, or the JSON of vosk-transcriber."""

from typing import Any

import msgspec

from earwitness.core.records import Annotations
from earwitness.files.schema import validate
from earwitness.formats.raw_words import RawWord, annotations
from earwitness.formats.recognisers.fields import Confidence, Name, Text, Time


class _Word(msgspec.Struct):
    word: Text
    start: Time | None = None
    end: Time | None = None
    conf: Confidence | None = None


class _Alternative(msgspec.Struct):
    result: list[_Word] = []
    text: Text | None = None


class _Utterance(_Alternative):
    alternatives: list[_Alternative] = []


class _Term(msgspec.Struct):
    text: Text
    start: Time | None = None
    end: Time | None = None
    confidence: Confidence | None = None


class _Speaker(msgspec.Struct):
    id: Name | None = None
    name: Name | None = None


class _Monologue(msgspec.Struct):
    terms: list[_Term]
    speaker: _Speaker | None = None


class _Transcript(msgspec.Struct):
    monologues: list[_Monologue]


def read_vosk(data: list[Any]) -> Annotations:
    """Partial results are passed over: the final one repeats them."""
    rows = []
    for utterance in validate(data, list[_Utterance]):
        best = utterance.alternatives[0] if utterance.alternatives else utterance
        rows += [RawWord(word.word, word.start, word.end, prob=word.conf) for word in best.result]
        if not best.result and best.text:
            rows.append(RawWord(best.text, None, None, is_phrase=True))
    return annotations(rows)


def read_vosk_transcriber(data: dict[str, Any]) -> Annotations:
    rows = []
    for monologue in validate(data, _Transcript).monologues:
        speaker = monologue.speaker or _Speaker()
        name = speaker.name or (None if speaker.id == "unknown" else speaker.id)
        rows += [RawWord(term.text, term.start, term.end, name, prob=term.confidence) for term in monologue.terms]
    return annotations(rows)
