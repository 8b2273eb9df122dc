"""The plain records that pass between stages. Times are seconds on the recording's clock."""

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
RESULT_VERSION = 1

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]


class Event(TypedDict):
    """One sound. `prob` is the detector's score for it, from 0 to 1."""

    label: str
    start: float
    end: float
    prob: float
    channel: NotRequired[int]
    caption: NotRequired[str]
    name: NotRequired[str]
    family: NotRequired[str]
    confidence: NotRequired[float]
    duration: NotRequired[float]


class _Timed(NamedTuple):
    word: str
    start: float
    end: float


class Word(_Timed):
    """One word, with its punctuation and the leading space (if any) that the recogniser gave it.

    It unpacks as (word, start, end). The rest are attributes only.
    """

    speaker: str | None = None
    channel: int | None = None
    estimated: bool = False  # its times are worked out from its neighbours or its phrase

    def but(self, **changes: Any) -> "Word":
        """A copy with other fields or attributes."""
        word = Word(changes.pop("word", self.word), changes.pop("start", self.start), changes.pop("end", self.end))
        vars(word).update(vars(self), **{k: v for k, v in changes.items() if v is not None and v is not False})
        return word

    def to_dict(self) -> dict[str, Any]:
        return {"word": self.word.strip(), "start": self.start, "end": self.end} | vars(self)


@dataclass(frozen=True)
class Result:
    """All that was found in one recording. `words` is None where no recogniser ran."""

    file: str | None
    duration: float
    events: list[Event]
    words: list[Word] | None = None
    language: str | None = None
    transcript: str = ""
    track: int = 0
    warnings: list[str] = field(default_factory=list)
    models: dict[str, str] = field(default_factory=dict)
    subtitles: str | None = None  # the SRT or WebVTT text that the words came from
    more: dict[str, Any] = field(default_factory=dict)  # any other keys of the record

    def __getitem__(self, key: str) -> Any:
        """`result["transcript"]`, as in the JSON record."""
        return self.to_dict()[key]

    def __str__(self) -> str:
        return self.transcript

    def lines(self) -> list[str]:
        """The transcript, or without words a line for each event."""
        if self.words is not None:
            return self.transcript.split("\n")
        return list(map(event_line, self.events))

    def to_dict(self) -> dict[str, Any]:
        """The record that `--json` writes."""
        record: dict[str, Any] = {"version": RESULT_VERSION, "file": self.file, "duration": self.duration}
        record |= {"language": self.language, "events": self.events}
        if self.words is not None:
            record["words"] = [word.to_dict() for word in self.words]
            record["transcript"] = self.transcript
        if self.subtitles is not None:
            record["subtitles"] = self.subtitles
        return record | {"track": self.track, "warnings": self.warnings, "models": self.models} | self.more


@dataclass(frozen=True)
class Failure:
    """An input of a batch that gave no result."""

    file: str
    error: str

    def to_dict(self) -> dict[str, Any]:
        """The record that `--json` writes."""
        return {"version": RESULT_VERSION, "file": self.file, "error": self.error}


@dataclass(frozen=True)
class Annotations:
    """What another tool's file says about one recording. Events have that file's own labels."""

    words: list[Word] | None = None
    events: list[Event] = field(default_factory=list)
    language: str | None = None
    subtitles: str | None = None
    marked: list[str] = field(default_factory=list)  # labels with a tier of their own, even an empty one
    among_words: list[Event] = field(default_factory=list)  # those events that the text itself names


def event_line(event: Event) -> str:
    cells = f"{event['start']:.2f}", f"{event['end']:.2f}", event["label"], f"{event['prob']:.2f}"
    return "\t".join(filter(None, (*cells, event.get("name"), event.get("caption"))))


def json_line(outcome: Result | Failure) -> str:
    """A file name that is not valid Unicode survives as escapes."""
    return json.dumps(outcome.to_dict(), ensure_ascii=False).encode("utf-8", "backslashreplace").decode()


def channel_name(channel: int) -> str:
    """The speaker's name, where only the channel is known."""
    return f"channel {channel}"
