"""From the rows of any transcript to words that all have times and know their spacing."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from earwitness.core.class_names import known_class
from earwitness.core.records import Annotations, Event, Word, channel_name
from earwitness.core.writing import is_opening, is_punctuation, is_unspaced, needs_space
from earwitness.files.text import one_line, printable, seconds
from earwitness.merge.turns import interleave
from earwitness.merge.words import fill_times

LONGEST_UNSPACED_WORD = 12  # characters; anything longer is a phrase
NO_WORDS = {"[blank_audio]", "[silence]", "<eps>", "<sil>", "[sil]", "!sil"}

_BRACKETED = re.compile(r"[(\[<（][^()\[\]<>]+[)\]>）]")


@dataclass(slots=True)
class Said:
    """A word, a phrase or a sound, as a file gives it. Channels of one file are all numbers or all names."""

    text: str
    start: float | None
    end: float | None
    speaker: Any = None
    channel: int | str | None = None
    is_phrase: bool = False
    is_sound: bool = False
    estimated: bool = False


def said(text: Any, start: Any, end: Any, per_second: int = 1, **more: Any) -> Said:
    """Checks a row's values. A time may be missing, and a little below zero as aligners leave it."""
    return Said(printable(text), _time(start, per_second), _time(end, per_second), **more)


def _time(value: Any, per_second: int) -> float | None:
    if value in (None, "") or (isinstance(value, float) and math.isnan(value)):
        return None
    return 0.0 if isinstance(value, int | float) and -per_second < value < 0 else seconds(value, per_second)


def annotations(*voices: Iterable[Said], language: str | None = None) -> Annotations:
    """Each voice keeps its order, as does each channel. A row such as `(laughter)` becomes an event."""
    streams: dict[tuple[int, Any], list[Said]] = defaultdict(list)
    events = []
    for number, voice in enumerate(voices):
        for row in voice:
            text = row.text.strip()
            if row.is_sound or (_BRACKETED.fullmatch(text) and known_class(text) and row.start is not None):
                if row.start is not None:
                    events.append(Event(label=text, start=row.start, end=max(row.start, row.end or 0), prob=1.0))
                row = replace(row, text=" " * row.text[:1].isspace())
            if text.lower() not in NO_WORDS:
                streams[number, row.channel].append(row)
    channels = sorted({channel for _, channel in streams if channel is not None}, key=str)
    numbers = {c: c if isinstance(c, int) else rank for rank, c in enumerate(channels) if len(channels) > 1}
    names = [speaker for rows in streams.values() for speaker in {row.speaker for row in rows if row.start is not None}]
    distinct = None not in names and len(set(names)) == len(names)  # else the channel is part of a speaker's name
    words = interleave(_words(rows, numbers.get(channel), distinct) for (_, channel), rows in streams.items())
    return Annotations(words, events, language, among_words=events)


def _words(rows: list[Said], channel: int | None, distinct_speakers: bool) -> list[Word]:
    rows = list(_spaced(rows))
    times = [time for row in rows for time in (row.start, row.end)]
    if rows and all(time is None for time in times):
        raise ValueError("the words have no times")
    times_filled = fill_times(times)
    words: list[Word] = []
    for row, start, end in zip(rows, times_filled[::2], times_filled[1::2], strict=True):
        speaker = one_line(row.speaker) or None
        if words and speaker is None and row.start is None:
            speaker = words[-1].speaker
        elif channel is not None and not distinct_speakers:
            speaker = channel_name(channel) + (f", {speaker}" if speaker else "")
        parts = _split(row.text) if _is_phrase(row) else [row.text]
        estimated = row.estimated or len(parts) > 1 or row.start is None or row.end is None
        pace, done = max(0.0, end - start) / sum(map(len, parts)), 0
        for part in parts:
            word = Word(part, round(start + pace * done, 3), round(start + pace * (done + len(part)), 3))
            words.append(
                replace(word, speaker=speaker, channel=channel, estimated=estimated) if speaker or estimated else word
            )
            done += len(part)
    return words


def _spaced(rows: list[Said]) -> Iterator[Said]:
    """Rows with a leading space wherever one belongs, and closing punctuation joined to its word.

    A missing space is believed only of a file that marks most of those that the script calls for.
    """
    kept: list[tuple[Said, bool]] = []
    gap = False
    for row in rows:
        given, row.text = row.text, " ".join(row.text.split())
        if row.text:
            kept.append((row, gap or given[0].isspace()))
        gap = given[-1].isspace() if given else gap
    wanted = [False, *(needs_space(a.text, b.text) for (a, _), (b, _) in pairwise(kept))]
    marks = [marked for (_, marked), needed in zip(kept, wanted, strict=False) if needed]
    believed = 2 * sum(marks) >= len(marks)
    last = None
    for (row, marked), needed in zip(kept, wanted, strict=False):
        if last is None:
            marked = not is_unspaced(row.text[0])
        elif not marked and needed:
            marked = not believed or _is_phrase(row) or _is_phrase(last) or row.speaker != last.speaker
        if last and not marked and is_punctuation(row.text) and not is_opening(row.text):
            last.text += row.text
            continue
        if last:
            yield last
        last = row
        last.text = " " * marked + row.text
    if last:
        yield last


def _is_phrase(row: Said) -> bool:
    text = row.text.strip()
    return row.is_phrase or " " in text or (len(text) > LONGEST_UNSPACED_WORD and is_unspaced(text[0]))


def _split(phrase: str) -> list[str]:
    """At spaces, and between the characters of scripts that have none."""
    parts = [phrase[0]]
    for before, character in pairwise(phrase):
        apart = is_unspaced(character) or is_unspaced(before)
        clings = unicodedata.category(character)[0] in "PM" and not is_opening(character)
        if character == " " or (apart and not clings and before != " " and not is_opening(before)):
            parts.append(character)
        else:
            parts[-1] += character
    return parts
