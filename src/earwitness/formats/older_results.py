"""Migrating the records of 0.2.0, which do not state their spacing, their spelling or the classes looked for."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from earwitness.core import taxonomy
from earwitness.core.class_names import any_class
from earwitness.core.records import Word
from earwitness.core.writing import needs_space
from earwitness.errors import EarwitnessError
from earwitness.formats.tag_table import built_in_spellings, load_spelling
from earwitness.merge.result import Result
from earwitness.merge.spelling import OWN, Spelling
from earwitness.merge.tag_text import TAG, parse

_TAGS_BETWEEN_WORDS = 400  # characters
_EMBEDDED = ("earwitness-detector-2edf66c4", "earwitness-fast-618947be")
_OFF_IN_EMBEDDED = {"burp", "buzzer", "cheer", "hiccup", "phone_vibrate", "tv_speaker", "whisper"}
_MARK = "\0"  # stands for a tag

log = logging.getLogger(__name__)

_load_spelling = lru_cache(8)(load_spelling)


def classes_looked_for(result: Result) -> list[str] | None:
    """As the record states them, or as far as its settings and its detector tell. None if it has neither."""
    if result.looked_for is not None or result.settings is None:
        return result.looked_for
    settings = result.settings
    missing = {any_class(str(name)) for name in settings.get("hide") or []}
    if settings.get("command") == "bursts":
        missing |= {*taxonomy.BACKGROUND, *taxonomy.IN_ANY_SPEECH}
    elif result.models.get("detector") in _EMBEDDED:
        missing |= _OFF_IN_EMBEDDED - {any_class(str(name)) for name in settings.get("thresholds") or []}
    known = dict.fromkeys([*taxonomy.CLASSES, *(event["label"] for event in result.events)])
    return [label for label in known if label not in missing]


def with_transcript(result: Result, transcript: str) -> Result:
    """The result whose derived transcript is the stored one, or else is spelled as its settings say.

    Where the two differ in more than their tags, the stored text is kept as `saved_transcript`.
    """
    result = replace(result, words=list(_respaced(result.words or [], transcript)))
    named = _named_spelling(result)
    for spelling in _candidates(named):
        candidate = replace(result, spelling=spelling)
        if candidate.transcript.replace("[S1] ", "") == transcript.replace("[S1] ", ""):
            return candidate
    result = replace(result, spelling=named)
    if parse(result.transcript).words == parse(transcript).words:
        return result
    log.warning("%s: its saved transcript differs from its words and events: kept as saved_transcript", result.file)
    return replace(result, more=result.more | {"saved_transcript": transcript})


def _named_spelling(result: Result) -> Spelling:
    settings = result.settings or {}
    if settings.get("tags"):
        with suppress(EarwitnessError):  # a table of the user's may be gone
            return _load_spelling(str(settings["tags"]))
    return Spelling(times=bool(settings.get("times")))


def _candidates(named: Spelling) -> Iterator[Spelling]:
    """`convert` and Python did not note their spelling in the settings."""
    yield from (named, OWN, Spelling(times=True))
    yield from map(_load_spelling, built_in_spellings())


def _respaced(words: list[Word], transcript: str) -> Iterator[Word]:
    text = TAG.sub(_MARK, transcript)
    position, before = 0, ""
    for word in words:
        bare = word.word.lstrip()
        found = text.find(bare, position, position + _TAGS_BETWEEN_WORDS + len(bare))
        between = _MARK
        if found >= 0:
            between, position = text[position:found], found + len(bare)
        if not before:
            spaced = word.word != bare
        elif between.strip():
            spaced = needs_space(before, bare) or between.endswith(f"{_MARK} ")
        else:
            spaced = bool(between)
        yield word if spaced == (word.word != bare) else replace(word, word=f" {bare}" if spaced else bare)
        before = bare
