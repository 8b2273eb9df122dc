"""Segments and words in Whisper's shape: its kin, OpenAI's API, whisper.cpp's server, and YouTube's transcripts."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import msgspec

from earwitness.core.records import Annotations
from earwitness.core.writing import needs_space
from earwitness.files.schema import validate
from earwitness.formats.raw_words import RawWord, annotations
from earwitness.formats.recognisers.fields import Confidence, Name, Text, Time, end_of
from earwitness.formats.recognisers.repairs import inside_segment, punctuated, whole_words, without_special_tokens


class _Timed(msgspec.Struct, kw_only=True):
    start: Time | None = None
    end: Time | None = None
    duration: Time | None = None
    speaker: Name | None = None

    @property
    def stop(self) -> float | None:
        return end_of(self.start, self.duration) if self.end is None else self.end


class _Word(_Timed):
    word: Text | None = None
    text: Text | None = None  # whisper-timestamped
    punctuated_word: Text | None = None  # Deepgram's words, taken out of their document
    probability: Confidence | None = None
    score: Confidence | None = None  # WhisperX
    confidence: Confidence | None = None
    conf: Confidence | None = None  # Vosk's words, likewise
    channel: int | str | None = None
    speaker_id: Name | None = None  # ElevenLabs' words, in its export by segments
    type: Any = None
    t_dtw: float | None = None  # only whisper.cpp has it, and its words are tokens

    def __post_init__(self) -> None:
        if self.word is None and self.text is None:
            raise ValueError("no 'word' field")


class _WordTuple(msgspec.Struct, array_like=True):
    """Of faster-whisper, before its words became objects."""

    start: Time | None
    end: Time | None
    word: Text
    probability: Confidence | None = None


class _Segment(_Timed):
    text: Text | None = None
    words: list[_Word] | None = None

    def __post_init__(self) -> None:
        if self.text is None and self.words is None:
            raise ValueError("no 'text' field")


class _Document(msgspec.Struct):
    segments: list[_Segment] | None = None
    words: list[_Word] | None = None
    word_segments: list[_Word] | None = None
    text: Any = None
    language: Name | None = None
    language_code: Name | None = None
    detected_language: Name | None = None


class _Chunk(msgspec.Struct):
    text: Text
    timestamp: tuple[Time | None, Time | None] | None
    speaker: Name | None = None


class _Pipeline(msgspec.Struct):
    chunks: list[_Chunk]
    speakers: list[_Chunk] | None = None  # insanely-fast-whisper repeats the chunks here


def read_whisper(data: dict[str, Any]) -> Annotations:
    document = validate(_with_word_objects(data), _Document)
    segments = document.segments or []
    if document.words and not any(segment.words for segment in segments):
        rows = _words_beside_text(document.words, document)
    elif segments:
        rows = _segments(segments)
    else:
        rows = [_row(word) for word in document.word_segments or []]
    return annotations(rows, language=document.language or document.language_code or document.detected_language)


def read_chunks(data: dict[str, Any]) -> Annotations:
    """The output of the transformers pipeline."""
    document = validate(data, _Pipeline)
    rows = []
    for chunk in document.speakers or document.chunks:
        start, end = chunk.timestamp or (None, None)
        rows.append(RawWord(chunk.text, start, end, chunk.speaker))
    return annotations(rows)


def _with_word_objects(data: dict[str, Any]) -> dict[str, Any]:
    match data.get("segments"):
        case list(segments):
            for segment in segments:
                match segment:
                    case {"words": [list(), *_]}:
                        tuples = validate(segment["words"], list[_WordTuple])
                        segment["words"] = [msgspec.structs.asdict(word) for word in tuples]
    return data


def _row(word: _Word, speaker: str | None = None) -> RawWord:
    text = word.punctuated_word or word.word or word.text or ""
    scores = (word.probability, word.score, word.confidence, word.conf)
    prob = next((score for score in scores if score is not None), None)
    speaker = word.speaker or word.speaker_id or speaker
    return RawWord(text, word.start, word.stop, speaker, word.channel, prob, is_sound=word.type == "audio_event")


def _words_beside_text(words: list[_Word], document: _Document) -> list[RawWord]:
    """OpenAI's API gives its words without punctuation."""
    rows = [_row(word) for word in words]
    text = " ".join((segment.text or "").strip() for segment in document.segments or [])
    if isinstance(document.text, str) and document.text.strip():
        text = document.text
    return punctuated(rows, text) if text else rows


def _segments(segments: list[_Segment]) -> list[RawWord]:
    if any(map(_has_tokens, segments)):
        return whole_words([piece for segment in segments for piece in _tokens(segment)])
    rows = []
    for segment, following in zip(segments, [*segments[1:], None], strict=True):
        rows += _segment_words(segment) if segment.words else [_phrase(segment, following)]
    return rows


def _has_tokens(segment: _Segment) -> bool:
    """Whether its words are pieces of words: they spell its text with no space between two letters."""
    words = segment.words or []
    if any(word.t_dtw is not None for word in words):
        return True
    texts = [word.word for word in words if word.word]
    if "".join(texts).strip() != (segment.text or "").strip():
        return False
    return any(a[-1].isalpha() and b[0].isalpha() and needs_space(a, b) for a, b in pairwise(texts))


def _tokens(segment: _Segment) -> list[RawWord]:
    pieces = without_special_tokens([_row(word, segment.speaker) for word in segment.words or []])
    is_garbled = any("\ufffd" in piece.text for piece in pieces)  # a character's bytes lay in two tokens
    if segment.text and (is_garbled or not any(piece.end for piece in pieces)):
        return [_phrase(segment, None)]
    return inside_segment(pieces, segment.start, segment.stop)


def _phrase(segment: _Segment, following: _Segment | None) -> RawWord:
    row = RawWord(segment.text or "", segment.start, segment.stop, segment.speaker, is_phrase=True)
    if segment.end is not None or following is None or following.speaker != segment.speaker:
        return row
    # YouTube's duration is that of a line on the screen, where it stays while the next is said.
    if row.start is not None and following.start is not None and row.start < following.start:
        row.end = float(min(following.start, row.end or following.start))
    return row


def _segment_words(segment: _Segment) -> list[RawWord]:
    """A segment lends its edges to untimed words there, and its spacing to words that spell its text."""
    rows = [_row(word, segment.speaker) for word in segment.words or []]
    if rows[0].start is None:
        rows[0] = replace(rows[0], start=segment.start, estimated=True)
    if rows[-1].end is None:
        rows[-1] = replace(rows[-1], end=segment.stop, estimated=True)
    if "".join(row.text for row in rows).strip() == (segment.text or "").strip():
        for before, row in pairwise(rows):
            row.is_attached = bool(before.text[-1:].strip() and row.text[:1].strip())
    return rows
