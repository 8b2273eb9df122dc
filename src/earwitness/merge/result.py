"""All that was found in one recording, and its JSON record."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from earwitness.core.records import RESULT_VERSION, Event, Failure, Word, event_line
from earwitness.merge.spelling import OWN, Spelling

# What only words need is imported late, so that `detect` starts without it.
if TYPE_CHECKING:
    from earwitness.merge.segments import Segment


@dataclass(frozen=True)
class Result:
    """`words` is None where no recogniser ran. The transcript is derived, so an edited copy is never stale."""

    file: str | None
    duration: float
    events: list[Event]
    words: list[Word] | None = None
    language: str | None = None
    track: int = 0
    warnings: list[str] = field(default_factory=list)
    models: dict[str, str] = field(default_factory=dict)
    spelling: Spelling = OWN  # of the tags in the transcript
    subtitles: str | None = None  # the SRT or WebVTT text that the words came from
    settings: dict[str, Any] | None = None  # the job, and its options that are not the defaults
    fingerprint: str | None = None  # of the file, which tells it from a namesake
    offset: float | None = None  # where in the file this part begins. Times count from there
    looked_for: list[str] | None = None  # the classes that were on, and not hidden
    untranscribed: list[tuple[float, float]] = field(default_factory=list)  # speech for which no words were found
    more: dict[str, Any] = field(default_factory=dict)  # any other keys of the record

    @property
    def transcript(self) -> str:
        """The words with their tags. Several speakers get a line for each turn."""
        if self.words is None:
            return ""
        from earwitness.merge.turns import write_turns

        return write_turns(self.words, self.events, self.spelling)

    @property
    def segments(self) -> "list[Segment]":
        """The words, sentence by sentence."""
        from earwitness.merge.segments import as_segments

        return as_segments(self.words or [], self.language)

    def __str__(self) -> str:
        return self.transcript

    def __getitem__(self, key: str) -> Any:
        """`result["transcript"]`, as in the JSON record."""
        return self.to_dict()[key]

    def __contains__(self, key: object) -> bool:
        return key in self.to_dict()

    def lines(self) -> list[str]:
        """The transcript, or without words a line for each event."""
        if self.words is not None:
            return self.transcript.split("\n")
        return [event_line(event) for event in self.events]

    def on_file_clock(self) -> "Result":
        """A part's result, with times that count from the start of its file."""
        if not self.offset:
            return self
        offset = self.offset

        def moved(time: float) -> float:
            return round(time + offset, 3)

        events = [event | {"start": moved(event["start"]), "end": moved(event["end"])} for event in self.events]
        words = self.words and [replace(word, start=moved(word.start), end=moved(word.end)) for word in self.words]
        untranscribed = [(moved(start), moved(end)) for start, end in self.untranscribed]
        duration = moved(self.duration)
        return replace(self, duration=duration, events=events, words=words, untranscribed=untranscribed, offset=0.0)

    def to_dict(self) -> dict[str, Any]:
        """The record that `--json` writes."""
        record: dict[str, Any] = {
            "version": RESULT_VERSION,
            "file": self.file,
            "duration": self.duration,
            "language": self.language,
            "events": [_event_record(event) for event in self.events],
        }
        if self.words is not None:
            record["words"] = list(_word_records(self.words))
            record["segments"] = [segment.to_dict() for segment in self.segments]
            if self.untranscribed:
                record["untranscribed"] = [{"start": start, "end": end} for start, end in self.untranscribed]
            record["transcript"] = self.transcript
            record["spelling"] = self.spelling.to_dict()
        record |= {"track": self.track, "warnings": self.warnings, "models": self.models}
        for key in ("offset", "fingerprint", "looked_for", "subtitles", "settings"):
            if getattr(self, key) is not None:
                record[key] = getattr(self, key)
        return record | {key: value for key, value in self.more.items() if key not in record}


Outcome = Result | Failure


def json_line(outcome: Outcome) -> str:
    """A file name that is not valid Unicode survives as escapes."""
    return json.dumps(outcome.to_dict(), ensure_ascii=False).encode("utf-8", "backslashreplace").decode()


def _event_record(event: Event) -> Event:
    if "duration" in event:
        return event | {"duration": round(event["end"] - event["start"], 3)}
    return event


def _word_records(words: list[Word]) -> Iterator[dict[str, Any]]:
    """A word has a `space` key only where its script would suggest otherwise."""
    from earwitness.core.writing import usual_space

    marks_spaces = any(word.word != word.word.strip() for word in words)
    before, space_after = "", False
    for word in words:
        record = word.to_dict()
        if text := record["word"]:
            spaced = space_after or word.word[0].isspace()
            if marks_spaces and spaced != usual_space(before, text):
                record["space"] = spaced
            before = text
        space_after = word.word[-1:].isspace()
        yield record
