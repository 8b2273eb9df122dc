"""Google Cloud Speech-to-Text, v1 and v2, as the REST API and the client libraries write it."""

import re
from collections import defaultdict
from typing import Any, Self

import msgspec

from earwitness.core.records import Annotations
from earwitness.files.schema import validate
from earwitness.formats.raw_words import RawWord, annotations, word_time
from earwitness.formats.recognisers.fields import Confidence, Name, Text

_CAPITAL = re.compile("[A-Z]")


class _Parts(msgspec.Struct):
    seconds: float = 0
    nanos: float = 0


class _Duration(float):
    """`"1.5s"`, or `{"seconds": "1", "nanos": 500000000}`."""

    def __new__(cls, value: Any) -> Self:
        if isinstance(value, dict):
            parts = validate(value, _Parts)
            value = parts.seconds + parts.nanos / 1e9
        elif isinstance(value, str):
            value = value.removesuffix("s")
        return super().__new__(cls, word_time(value))


class _Word(msgspec.Struct):
    word: Text = Text("")
    start_time: _Duration | None = None  # v1
    end_time: _Duration | None = None
    start_offset: _Duration | None = None  # v2
    end_offset: _Duration | None = None
    confidence: Confidence | None = None
    speaker_tag: int = 0
    speaker_label: Name | None = None


class _Alternative(msgspec.Struct):
    transcript: Text = Text("")
    confidence: Confidence | None = None
    words: list[_Word] = []


class _Result(msgspec.Struct):
    alternatives: list[_Alternative] = []
    channel_tag: int = 0  # counted from 1
    result_end_time: _Duration | None = None
    result_end_offset: _Duration | None = None
    language_code: Name | None = None


class _Response(msgspec.Struct):
    results: list[_Result]


def read_google(data: dict[str, Any]) -> Annotations:
    results = validate(_in_snake_case(_response(data)), _Response).results
    channels: dict[int, list[RawWord]] = defaultdict(list)
    reached: dict[int, float] = defaultdict(float)
    for result in results:
        channel = max(0, result.channel_tag - 1)
        end = result.result_end_time or result.result_end_offset
        rows = _rows(result.alternatives[0], channel, reached[channel], end) if result.alternatives else []
        if _repeats(rows, channels[channel]):
            channels[channel].clear()
        channels[channel] += rows
        reached[channel] = end or (rows[-1].end if rows else None) or reached[channel]
    language = next((result.language_code for result in results if result.language_code), None)
    return annotations([row for rows in channels.values() for row in rows], language=language)


def _response(data: dict[str, Any]) -> Any:
    """v2's batch response holds one for each file."""
    if not isinstance(data["results"], dict):
        return data
    files = list(data["results"].values())
    match files:
        case [{"inlineResult": {"transcript": found}} | {"inline_result": {"transcript": found}}]:
            return found
        case [{"transcript": found}]:
            return found
        case [_]:
            raise ValueError("this response of Google's holds no transcript: give the file that it points to")
    raise ValueError(f"this response of Google's is for {len(files)} recordings: give each a file of its own")


def _in_snake_case(value: Any) -> Any:
    """And without nulls, which the libraries may write for what is not set."""
    if isinstance(value, list):
        return [_in_snake_case(item) for item in value]
    if isinstance(value, dict):
        items = ((key, item) for key, item in value.items() if item is not None)
        return {_CAPITAL.sub(r"_\g<0>", key).lower(): _in_snake_case(item) for key, item in items}
    return value


def _rows(best: _Alternative, channel: int, start: float, end: float | None) -> list[RawWord]:
    """Google leaves out, or sets to zero, whatever has no value: so also a start at 0 s."""
    if not best.words:
        if not best.transcript.strip():
            return []
        known_start = None if end is None else start
        return [RawWord(best.transcript, known_start, end, None, channel, best.confidence or None, is_phrase=True)]
    rows: list[RawWord] = []
    for word in best.words:
        word_start: float | None = word.start_offset if word.start_time is None else word.start_time
        word_end = word.end_offset if word.end_time is None else word.end_time
        if word_start is None and word_end is not None:
            word_start = rows[-1].end if rows else 0.0
        text = word.word.partition("|")[0].replace("▁", " ")  # a Japanese word is followed by its reading
        speaker = word.speaker_label or str(word.speaker_tag or "")
        rows.append(RawWord(text, word_start, word_end, speaker, channel, word.confidence or best.confidence or None))
    return rows


def _repeats(rows: list[RawWord], earlier: list[RawWord]) -> bool:
    """With diarisation, v1 gives all the words so far again, with their speakers."""
    if not rows or not earlier or not rows[0].speaker:
        return False
    if earlier[0].is_phrase:
        return (rows[0].start or 0.0) < (earlier[0].end or 0.0) or earlier[0].end is None
    return (rows[0].start, rows[0].text) == (earlier[0].start, earlier[0].text) and len(rows) >= len(earlier)
