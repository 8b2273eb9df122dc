"""The schema of our own result records, and reading them back."""

import logging
import os
from collections.abc import Iterator
from typing import Any, Literal, cast

import msgspec

from earwitness.core.records import RESULT_VERSION, Annotations, Event, Failure, Word, is_record
from earwitness.core.writing import usual_space
from earwitness.files.json_lines import read_json_lines
from earwitness.files.schema import Probability, Seconds, check_version, other_keys, validate
from earwitness.files.text import check_word_length, one_line, span
from earwitness.formats import older_results
from earwitness.merge.result import Outcome, Result
from earwitness.merge.spelling import OWN, Spelling
from earwitness.merge.words import fill_times

log = logging.getLogger(__name__)


class StoredEvent(msgspec.Struct):
    label: str
    start: Seconds
    end: Seconds
    prob: Probability | None = None
    confidence: Probability = 1.0
    speaker: str | int | None = None
    channel: int | None = None

    def __post_init__(self) -> None:
        span(self.start, self.end)
        self.label = one_line(self.label)
        if not self.label:
            raise ValueError("no label")


class StoredWord(msgspec.Struct):
    word: str | int
    start: Seconds | None = None
    end: Seconds | None = None
    space: bool | None = None  # before it, where that is not as its script suggests
    speaker: str | int | None = None
    channel: int | None = None
    estimated: bool | None = None
    prob: Probability | None = None
    language: str | None = None

    def __post_init__(self) -> None:
        check_word_length(str(self.word))


class StoredSpan(msgspec.Struct):
    start: Seconds
    end: Seconds


class StoredResult(msgspec.Struct):
    file: str | None
    duration: Seconds
    events: list[StoredEvent]
    version: Literal[1] = 1
    language: str | None = None
    words: list[StoredWord] | None = None
    segments: Any = None  # for other programs: ours derives them again
    transcript: str | None = None  # likewise
    untranscribed: list[StoredSpan] = []
    spelling: Spelling | None = None
    track: int = 0
    warnings: list[str] = []
    models: dict[str, str] = {}
    subtitles: str | None = None
    settings: dict[str, Any] | None = None
    fingerprint: str | None = None
    offset: Seconds | None = None
    looked_for: list[str] | None = None


class StoredFailure(msgspec.Struct):
    file: str
    error: str
    version: Literal[1] = 1


class _Versioned(msgspec.Struct):
    version: int = RESULT_VERSION


def read_results(path: str | os.PathLike[str], *, words: bool = True) -> Iterator[Outcome]:
    """The records of a `--json` or `--format json` file, one at a time. Leaving out the `words` is faster."""
    return read_json_lines(path, lambda record: from_record(record, words))


def read_as_annotations(path: str | os.PathLike[str]) -> dict[str, Annotations]:
    """Saved results as words and labels, by their recordings' names. The parts of one recording are put together."""
    by_name: dict[str, list[Result]] = {}
    for outcome in read_results(path):
        if isinstance(outcome, Result):
            by_name.setdefault(outcome.file or "", []).append(outcome)
    return {name: _annotations(name, results) for name, results in by_name.items()}


def _annotations(name: str, results: list[Result]) -> Annotations:
    if len({result.fingerprint for result in results}) > 1:
        raise ValueError(f"it has results of different recordings that are all named {name}")
    last = results[-1]
    if last.offset is None:
        return Annotations(
            last.words, last.events, last.language, last.subtitles, fingerprint=last.fingerprint, duration=last.duration
        )
    parts = [result.on_file_clock() for result in sorted(results, key=lambda result: result.offset or 0)]
    words = None if last.words is None else [word for part in parts for word in part.words or []]
    events = [event for part in parts for event in part.events]
    return Annotations(words, events, last.language, fingerprint=last.fingerprint)


def from_record(record: Any, words: bool = True) -> Outcome:
    if not is_record(record):
        raise ValueError("not an earwitness result, which has `file` and `events`")
    check_version(validate(record, _Versioned).version, RESULT_VERSION)
    if "error" in record:
        failure = validate(record, StoredFailure)
        return Failure(failure.file, failure.error, other_keys(record, StoredFailure))
    stored = validate(record if words else record | {"words": None}, StoredResult)
    result = Result(
        file=stored.file,
        duration=stored.duration,
        events=[_event(*pair) for pair in zip(record["events"], stored.events, strict=True)],
        words=None if stored.words is None else _words(stored.words),
        language=stored.language,
        track=stored.track,
        warnings=stored.warnings,
        models=stored.models,
        spelling=stored.spelling or OWN,
        subtitles=stored.subtitles,
        settings=stored.settings,
        fingerprint=stored.fingerprint,
        offset=stored.offset,
        looked_for=stored.looked_for,
        untranscribed=[(each.start, each.end) for each in stored.untranscribed],
        more=other_keys(record, StoredResult),
    )
    if not stored.transcript or result.words is None:
        return result
    if stored.spelling is None:
        return older_results.with_transcript(result, stored.transcript)
    if _lacks_a_word(stored.transcript, result.words):
        log.warning("%s: its words and its transcript differ. The transcript is made from the words", result.file)
    return result


def _lacks_a_word(transcript: str, words: list[Word]) -> bool:
    position = 0
    for word in words:
        position = transcript.find(word.word.strip(), position)
        if position < 0:
            return True
    return False


def _event(record: dict[str, Any], stored: StoredEvent) -> Event:
    """An event keeps any other keys that it has."""
    event = record | {"label": stored.label, "start": stored.start, "end": stored.end}
    event["prob"] = stored.confidence if stored.prob is None else stored.prob
    for key, value in (("speaker", one_line(stored.speaker) or None), ("channel", stored.channel)):
        if value is None:
            event.pop(key, None)
        else:
            event[key] = value
    return cast(Event, event)


def _words(stored: list[StoredWord]) -> list[Word]:
    times = fill_times([time for word in stored for time in (word.start, word.end)])
    words, before = [], ""
    for word, start, end in zip(stored, times[::2], times[1::2], strict=True):
        text = one_line(word.word)
        if not text:
            continue
        spaced = usual_space(before, text) if word.space is None else word.space
        speaker = None if word.speaker is None else one_line(word.speaker) or None
        estimated = bool(word.estimated) or word.start is None or word.end is None
        written = f" {text}" if spaced else text
        words.append(Word(written, start, max(start, end), speaker, word.channel, estimated, word.prob, word.language))
        before = text
    return words
