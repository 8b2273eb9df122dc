"""Our own result records, saved and read back."""

import os
import re
from collections.abc import Iterator
from dataclasses import fields
from typing import Any, cast

from earwitness.core.records import RESULT_VERSION, Event, Failure, Result, Word
from earwitness.core.writing import is_unspaced, needs_space
from earwitness.files.json_lines import json_objects
from earwitness.files.text import one_line, open_text, place, seconds, span
from earwitness.formats.raw_words import said
from earwitness.merge.turns import retag
from earwitness.merge.words import fill_times

_KEYS = {"version", *(key.name for key in fields(Result))} - {"more"}
_TAG = re.compile(r"\[\w+( [\d.-]+)?\]|</?\w+( [\d.-]+)?>")
_TAGS_BETWEEN_WORDS = 400  # characters


def read_results(path: str | os.PathLike[str], *, words: bool = True) -> Iterator[Result | Failure]:
    """The records of a `--json` or `--format json` file, one at a time. Leaving out the `words` is faster."""
    with open_text(path) as lines, place(path):
        for number, record in json_objects(lines):
            with place(f"line {number}"):
                outcome = from_record(record, words)
            yield outcome


def is_record(document: Any) -> bool:
    return isinstance(document, dict) and "file" in document and ("events" in document or "error" in document)


def from_record(record: Any, words: bool = True) -> Result | Failure:
    if not is_record(record):
        raise ValueError("not an earwitness result, which has `file` and `events`")
    if int(record.get("version", RESULT_VERSION)) > RESULT_VERSION:
        raise ValueError("a newer format: upgrade earwitness to read it")
    if "error" in record:
        return Failure(str(record["file"]), str(record["error"]))
    events = []
    for index, event in enumerate(record["events"]):
        with place(f"events[{index}]"):
            start, end = span(event["start"], event["end"])
            label = one_line(event["label"])
            if not label:
                raise ValueError("no label")
            prob = float(event.get("prob", event.get("confidence", 1)))
            if not 0 <= prob <= 1 or not isinstance(event.get("channel", 0), int):
                raise ValueError("prob must be from 0 to 1, and channel a whole number")
            events.append(cast(Event, event | {"label": label, "start": start, "end": end, "prob": prob}))
    with place("duration"):
        duration = seconds(record.get("duration"))
    result = Result(
        None if record["file"] is None else str(record["file"]),
        duration,
        events,
        None if not words or record.get("words") is None else _words(record["words"], record.get("transcript") or ""),
        record.get("language"),
        str(record.get("transcript") or ""),
        int(record.get("track", 0)),
        list(record.get("warnings", [])),
        dict(record.get("models", {})),
        None if record.get("subtitles") is None else str(record["subtitles"]),
        {key: value for key, value in record.items() if key not in _KEYS},
    )
    return result if "transcript" in record else retag(result)


def _words(records: list[dict[str, Any]], transcript: str) -> list[Word]:
    """A record's words have lost their spaces, which its transcript still shows."""
    rows = []
    for index, record in enumerate(records):
        with place(f"words[{index}]"):
            rows.append(said(record["word"], record.get("start"), record.get("end")))
    times = fill_times([time for row in rows for time in (row.start, row.end)])
    transcript, at = _TAG.sub("\0", transcript), 0
    words: list[Word] = []
    for record, row, start, end in zip(records, rows, times[::2], times[1::2], strict=True):
        if not (text := " ".join(row.text.split())):
            continue
        found = transcript.find(text, at, at + _TAGS_BETWEEN_WORDS + len(text))
        between, at = (transcript[at:found], found + len(text)) if found >= 0 else ("\0", at)
        if not words:
            spaced = not is_unspaced(text[0])
        elif not between.strip():
            spaced = bool(between)
        else:
            spaced = needs_space(words[-1].word.lstrip(), text) or between.endswith("\0 ")
        speaker, estimated = record.get("speaker"), bool(record.get("estimated")) or None in (row.start, row.end)
        word = Word(" " * spaced + text, start, max(start, end))
        if len(record) > 3 or estimated:
            word = word.but(speaker=one_line(speaker) or None, channel=record.get("channel"), estimated=estimated)
        words.append(word)
    return words
