"""Sounds that a transcript describes among its words: `[laughs softly]`, `(applause)`, `*sighs*`."""

import re
from bisect import bisect_right
from dataclasses import replace
from functools import cache
from itertools import accumulate

from earwitness.core.class_names import any_class, known_class
from earwitness.core.records import Event, Word, is_vocal
from earwitness.core.taxonomy import data_table, is_vocal_class
from earwitness.core.writing import is_opening, is_punctuation, is_unspaced, usual_space

LONGEST_NAME = 3  # words
LONGEST_PARENTHESIS = 5  # words; a longer one is speech

_DESCRIPTION = re.compile(
    r"\[[^\[\]]{1,80}\]|［[^［］]{1,80}］|【[^【】]{1,80}】"
    r"|\(\([^()]{1,80}\)\)|\([^()]{1,80}\)|（[^（）]{1,80}）|<[^<>]{1,80}>|\*[^*\s][^*]{0,80}\*"
)
_WORD = re.compile(r"[^\s\d_()\[\]<>（）［］【】*/.,;:!?'’-]+")
_AND = re.compile(r"[,;&]|\band\b", re.IGNORECASE)


def described_classes(description: str) -> list[str]:
    """The built-in classes that it names: one for `[upbeat music]`, two for `[cheers and applause]`."""
    if label := known_class(description):
        return [label]
    found = (_main_class(_words_of(part)) for part in _AND.split(description))
    return list(dict.fromkeys(label for label in found if label))


def sound_classes(description: str) -> list[str]:
    """The classes of what is surely a sound. One that is not built in is named by its description."""
    words = _words_of(description)
    if not words or _is_nothing(words) or is_note(description):
        return []
    return described_classes(description) or [any_class("_".join(words))]


def is_note(description: str) -> bool:
    """Whether it stands for speech, as `[inaudible]` does."""
    return " ".join(_words_of(description)) in data_table("descriptions")["notes"]


def is_spoken(description: str) -> bool:
    """Whether it reads as part of a sentence."""
    words = _words_of(description)
    return len(words) > LONGEST_PARENTHESIS or any(word in data_table("descriptions")["spoken"] for word in words)


def sound_event(label: str, start: float, end: float, speaker: str | None, channel: int | None) -> Event:
    event = Event(label=label, start=start, end=max(start, end), prob=1.0)
    if speaker and is_vocal(event):
        event["speaker"] = speaker
    if channel is not None:
        event["channel"] = channel
    return event


def take_sounds(words: list[Word], are_captions: bool) -> tuple[list[Word], list[Event]]:
    """The words without their descriptions of sounds, and those sounds. A description may run over several words."""
    text = "".join(word.word for word in words)
    offsets = [0, *accumulate(len(word.word) for word in words)]
    events = []
    taken: set[int] = set()
    for match in _DESCRIPTION.finditer(text):
        labels = _meaning(match[0], are_captions, _is_mid_sentence(match))
        if labels is None:
            continue
        taken.update(range(*match.span()))
        first = words[bisect_right(offsets, match.start()) - 1]
        last = words[bisect_right(offsets, match.end() - 1) - 1]
        for label in labels:
            event = sound_event(label, first.start, last.end, first.speaker, first.channel)
            if first.estimated:
                event["estimated"] = True
            events.append(event)
    return (_without(words, offsets, taken) if taken else words), events


def _is_mid_sentence(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 2) : match.start()].strip()
    after = match.string[match.end() : match.end() + 2].strip()
    return before[-1:].isalnum() and after != "" and not after[0].isupper()


def _meaning(description: str, in_captions: bool, is_mid_sentence: bool) -> list[str] | None:
    """The classes of its sounds, which may be none, or None if it belongs to the words."""
    words = _words_of(description)
    if not words or is_note(description):
        return None
    if _is_nothing(words):
        return []
    if description.startswith("</"):  # the end of a span, whose start was the sound
        return [] if known_class(description.replace("/", "")) else None
    labels = described_classes(description)
    if description[0] in "[［【":
        if labels:
            return labels
        is_inserted = is_spoken(description) or (is_mid_sentence and description.istitle())
        return sound_classes(description) if in_captions and not is_inserted else None
    if not labels or is_spoken(description):
        return None
    if is_mid_sentence and not description.isupper() and not known_class(description):
        # "(car keys)" and a stressed "*dog*" only mention what can make a sound.
        return labels if all(label == "music" or is_vocal_class(label) for label in labels) else None
    return labels


def _words_of(description: str) -> list[str]:
    return _WORD.findall(description.lower())


def _is_nothing(words: list[str]) -> bool:
    table = data_table("descriptions")
    if words[-1] in table["endings"]:
        return _main_class(words) is not None
    return " ".join(words) in table["nothing"]


def _main_class(words: list[str]) -> str | None:
    for at, word in enumerate(words):
        if word in data_table("descriptions")["prepositions"]:
            return _last_class(words[:at]) or _last_class(words[at + 1 :])
    return _last_class(words)


def _last_class(words: list[str]) -> str | None:
    """The longest name wins, and then the last: in `phone beeps`, the sound is the beep."""
    for length in range(LONGEST_NAME, 0, -1):
        for first in range(len(words) - length, -1, -1):
            name = " ".join(words[first : first + length])
            if label := _more_names().get(name) or known_class(name):
                return label
    text = "".join(words)
    return next((label for name, label in _unspaced_names() if name in text), None)


@cache
def _more_names() -> dict[str, str]:
    return {name: label for label, names in data_table("descriptions")["classes"].items() for name in names}


@cache
def _unspaced_names() -> list[tuple[str, str]]:
    """The longest first."""
    names = [(name, label) for name, label in _more_names().items() if is_unspaced(name[0])]
    return sorted(names, key=lambda pair: -len(pair[0]))


def _without(words: list[Word], offsets: list[int], taken: set[int]) -> list[Word]:
    """The words without the characters that are `taken`. Punctuation that is left over joins the word before."""
    kept: list[Word] = []
    follows_cut = False
    for word, offset in zip(words, offsets, strict=False):
        characters = (" " if at in taken else character for at, character in enumerate(word.word, offset))
        rest = " ".join("".join(characters).split())
        is_cut = rest != word.word.strip()
        before = kept[-1].word if kept else ""
        if is_cut and is_punctuation(rest) and not (rest and is_opening(rest)):
            if kept and not is_punctuation(before[-1]):
                kept[-1] = replace(kept[-1], word=before + rest)
            follows_cut = True
            continue
        if is_cut or follows_cut:
            word = replace(word, word=f" {rest}" if usual_space(before, rest) else rest)
        kept.append(word)
        follows_cut = is_cut
    return kept
