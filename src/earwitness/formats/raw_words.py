"""From the rows of any transcript to words that all have times and know their spacing."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from earwitness.core.records import Annotations, Event, Word, channel_name
from earwitness.core.writing import (
    is_opening,
    is_punctuation,
    is_unspaced,
    needs_space,
    spaces_before,
    usual_space,
    without_direction_marks,
)
from earwitness.files.text import check_word_length, one_line, printable, seconds
from earwitness.formats.descriptions import sound_classes, sound_event, take_sounds
from earwitness.merge.turns import interleave
from earwitness.merge.words import fill_times

LONGEST_UNSPACED_WORD = 12  # characters; anything longer is a phrase
LONGEST_PHRASE = 100_000  # characters
LEAST_MARKED = 0.5  # a missing space is believed only of a file that marks this share of those that it needs

_SILENCE = "!sil"  # Kaldi's
_NOTES = re.compile(r"[\[(][♩♪♫♬🎵🎶 ]{0,20}[♩♪♫♬🎵🎶] ?[\])]|[♩♪♫♬🎵🎶]")


@dataclass(slots=True)
class RawWord:
    """A word, a phrase or a sound, as a file gives it. A time or a confidence that is NaN is taken as missing."""

    text: str
    start: float | None
    end: float | None
    speaker: str | None = None
    channel: int | str | None = None  # those of one file are all numbers or all names
    prob: float | None = None
    is_phrase: bool = False
    is_sound: bool = False
    is_attached: bool = False  # it is known that no space comes before it
    estimated: bool = False

    def __post_init__(self) -> None:
        self.start = _known(self.start)
        self.end = _known(self.end)
        self.prob = _known(self.prob)


def _known(number: float | None) -> float | None:
    return None if number is None or math.isnan(number) else float(number)


def word_time(value: Any, per_second: int = 1) -> float:
    """Seconds, or NaN for a missing time. Aligners may leave one a little below zero."""
    if value is None or value == "" or (isinstance(value, float) and math.isnan(value)):
        return math.nan
    if isinstance(value, int | float) and -per_second < value < 0:
        return 0.0
    return seconds(value, per_second)


def confidence(value: Any) -> float:
    """From 0 to 1, or NaN for a score of any other kind, such as a log-likelihood."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    return min(number, 1.0) if 0 <= number < 1.001 else math.nan  # rounding may take it over 1


def annotations(*voices: Iterable[RawWord], language: str | None = None, are_captions: bool = False) -> Annotations:
    """Each voice keeps its order, as does each channel. Descriptions such as `(laughter)` become events.

    The rows are used up: they are changed on the way.
    """
    streams: dict[tuple[int, int | str | None], list[RawWord]] = defaultdict(list)
    for number, voice in enumerate(voices):
        for row in voice:
            streams[number, row.channel].append(_checked(row))
    channels = _channel_numbers({channel for _, channel in streams if channel is not None})
    if not _have_own_speakers(streams.values()):
        _name_after_channels(streams.values(), channels)
    spoken = []
    events: list[Event] = []
    for (_, name), rows in streams.items():
        channel = channels.get(name)
        events += _marked_sounds(rows, channel)
        words, described = take_sounds(_words(_spaced(rows), channel), are_captions)
        spoken.append(words)
        events += described
    events = _each_once(events)
    return Annotations(interleave(spoken), events, one_line(language) or None, among_words=events)


def _each_once(events: list[Event]) -> list[Event]:
    """In order. Overlapping cues may describe one sound several times."""
    kept: list[Event] = []
    latest: dict[tuple[object, ...], Event] = {}
    for event in sorted(events, key=lambda event: event["start"]):
        key = (event["label"], event.get("speaker"), event.get("channel"))
        if key in latest and event["start"] < latest[key]["end"]:
            latest[key]["end"] = max(latest[key]["end"], event["end"])
        else:
            latest[key] = event
            kept.append(event)
    return kept


def check_length(text: str) -> None:
    if len(text) > LONGEST_PHRASE:
        check_word_length(text.strip().partition(" ")[0])
        raise ValueError(f"a phrase of {len(text):,} characters: the limit is {LONGEST_PHRASE:,}")


def _checked(row: RawWord) -> RawWord:
    check_length(row.text)
    text = without_direction_marks(printable(row.text))
    if text.strip().lower() == _SILENCE:
        text = " "
    row.text = text
    row.speaker = one_line(row.speaker) or None
    return row


def _channel_numbers(channels: set[int | str]) -> dict[int | str | None, int]:
    """A file with one channel has no need of numbers."""
    if len(channels) < 2:
        return {}
    ordered = sorted(channels, key=lambda channel: (len(str(channel)), str(channel)))
    return {channel: channel if isinstance(channel, int) else rank for rank, channel in enumerate(ordered)}


def _have_own_speakers(streams: Iterable[list[RawWord]]) -> bool:
    """Whether every word has a speaker, and no two streams share one."""
    names: list[str | None] = []
    for rows in streams:
        names += {row.speaker for row in rows if row.start is not None and not row.is_sound}
    return None not in names and len(set(names)) == len(names)


def _name_after_channels(streams: Iterable[list[RawWord]], channels: dict[int | str | None, int]) -> None:
    for rows in streams:
        for row in rows:
            if row.channel not in channels:
                continue
            name = channel_name(channels[row.channel])
            if row.speaker:
                row.speaker = f"{name}, {row.speaker}"
            elif row.start is not None or row is rows[0]:
                row.speaker = name


def _marked_sounds(rows: list[RawWord], channel: int | None) -> list[Event]:
    """The rows that are sounds, and music for those with a ♪. Their text is taken out of the rows."""
    events: list[Event] = []
    for row in rows:
        if row.is_sound:
            labels = sound_classes(row.text)
            row.text = " " if row.text[:1].isspace() else ""
        elif _NOTES.search(row.text):
            labels = ["music"]
            row.text = _NOTES.sub(" ", row.text)
        else:
            continue
        if row.start is not None:
            events += [sound_event(label, row.start, row.end or 0.0, row.speaker, channel) for label in labels]
    return events


def _spaced(rows: list[RawWord]) -> list[RawWord]:
    """Rows with a leading space wherever one belongs, and closing punctuation joined to its word."""
    spaces = spaces_before((row.text for row in rows), LEAST_MARKED)
    spaced: list[RawWord] = []
    for row, has_space in zip((row for row in rows if row.text.strip()), spaces, strict=True):
        text = " ".join(row.text.split())
        if not spaced:
            has_space = usual_space("", text)
        elif row.is_attached:
            has_space = False
        elif not has_space and _are_apart(spaced[-1], row):
            has_space = needs_space(spaced[-1].text.strip(), text)
        if spaced and not has_space and is_punctuation(text) and not is_opening(text):
            spaced[-1].text += text
            check_length(spaced[-1].text)
        else:
            row.text = f" {text}" if has_space else text
            spaced.append(row)
    return spaced


def _are_apart(before: RawWord, after: RawWord) -> bool:
    return _is_phrase(before) or _is_phrase(after) or before.speaker != after.speaker


def _is_phrase(row: RawWord) -> bool:
    text = row.text.strip()
    return row.is_phrase or " " in text or (len(text) > LONGEST_UNSPACED_WORD and is_unspaced(text[0]))


def _words(rows: list[RawWord], channel: int | None) -> list[Word]:
    """The words of a phrase share its time by their lengths."""
    times = [time for row in rows for time in (row.start, row.end)]
    if rows and all(time is None for time in times):
        raise ValueError("the words have no times")
    filled = fill_times(times)
    words: list[Word] = []
    for row, start, end in zip(rows, filled[::2], filled[1::2], strict=True):
        speaker = row.speaker
        if words and speaker is None and row.start is None:
            speaker = words[-1].speaker
        parts = _split(row.text) if _is_phrase(row) else [row.text]
        estimated = row.estimated or len(parts) > 1 or row.start is None or row.end is None
        pace = max(0.0, end - start) / text_length(row.text)
        done = 0
        for part in parts:
            check_word_length(part.strip())
            part_start = round(start + pace * done, 3)
            done += text_length(part)
            words.append(Word(part, part_start, round(start + pace * done, 3), speaker, channel, estimated, row.prob))
    return words


def text_length(text: str) -> int:
    """The same whether or not accents are stored apart from their letters."""
    return len(unicodedata.normalize("NFC", text))


def _split(phrase: str) -> list[str]:
    """At spaces, and between the characters of scripts that have none."""
    if phrase.isascii():
        return re.findall(" ?[^ ]+", phrase)
    cuts = [at for at in range(1, len(phrase)) if _begins_word(phrase[at - 1], phrase[at])]
    return [phrase[first:stop] for first, stop in pairwise([0, *cuts, len(phrase)])]


def _begins_word(before: str, character: str) -> bool:
    if character == " ":
        return True
    if before == " " or not (is_unspaced(character) or is_unspaced(before)) or is_opening(before):
        return False
    is_mark = unicodedata.category(character)[0] in "PM"
    return not is_mark or is_opening(character)
