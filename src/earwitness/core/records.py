"""The plain records that pass between stages. Times are seconds on the recording's clock."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, NotRequired, Self, TypedDict

import numpy as np
from numpy.typing import NDArray

from earwitness.core import taxonomy

SAMPLE_RATE = 16_000
RESULT_VERSION = 1
# The keys that mean something to us in a result's record.
RECORD_KEYS = frozenset(
    "version file error fingerprint offset duration language events looked_for words segments untranscribed "
    "transcript spelling track warnings models subtitles settings".split()
)

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Progress = Callable[[float, float], None]  # how much is done, and the total (0 if that is not known)


class Event(TypedDict):
    """One sound. `prob` is the detector's score for it, from 0 to 1."""

    label: str
    start: float
    end: float
    prob: float
    kind: NotRequired[Literal["vocal", "background"]]  # only where a model differs from the built-in classes
    speaker: NotRequired[str]
    channel: NotRequired[int]
    estimated: NotRequired[bool]  # its times are worked out from its place in a phrase
    caption: NotRequired[str]
    name: NotRequired[str]
    family: NotRequired[str]
    confidence: NotRequired[float]
    duration: NotRequired[float]


@dataclass(frozen=True)
class Word(tuple[str, float, float]):
    """One word, with its punctuation and the leading space (if any) that the recogniser gave it.

    As a tuple it is `(word, start, end)`. Two words are equal only if all their fields are.
    """

    word: str
    start: float
    end: float
    speaker: str | None = None
    channel: int | None = None
    estimated: bool = False  # its times are worked out from its neighbours or its phrase
    prob: float | None = None  # the recogniser's confidence, from 0 to 1
    language: str | None = None

    _fields = ("word", "start", "end")

    def __new__(cls, word: str, start: float, end: float, *_others: object, **_named: object) -> Self:
        return tuple.__new__(cls, (word, start, end))

    def __getnewargs__(self) -> tuple[str, float, float]:
        return self.word, self.start, self.end

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return tuple.__hash__(self)

    def _replace(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self._fields, self, strict=True))

    def to_dict(self) -> dict[str, Any]:
        """As in the JSON record: without the leading space, and without the fields that are not set."""
        record: dict[str, Any] = {"word": self.word.strip(), "start": self.start, "end": self.end}
        if self.speaker is not None:
            record["speaker"] = self.speaker
        if self.channel is not None:
            record["channel"] = self.channel
        if self.estimated:
            record["estimated"] = True
        if self.prob is not None:
            record["prob"] = self.prob
        if self.language is not None:
            record["language"] = self.language
        return record


class SpeakerTurn(NamedTuple):
    speaker: str
    start: float
    end: float


@dataclass(frozen=True)
class Failure:
    """An input of a batch that gave no result."""

    file: str
    error: str
    more: dict[str, Any] = field(default_factory=dict)  # any other keys of the record

    def to_dict(self) -> dict[str, Any]:
        """The record that `--json` writes."""
        record = {"version": RESULT_VERSION, "file": self.file, "error": self.error}
        return record | {key: value for key, value in self.more.items() if key not in record}


@dataclass(frozen=True)
class Annotations:
    """What another tool's file says about one recording. Events have that file's own labels."""

    words: list[Word] | None = None
    events: list[Event] = field(default_factory=list)
    language: str | None = None
    subtitles: str | None = None
    marked: list[str] = field(default_factory=list)  # labels with a tier of their own, even an empty one
    among_words: list[Event] = field(default_factory=list)  # those events that the text itself names
    turns: list[SpeakerTurn] = field(default_factory=list)
    fingerprint: str | None = None  # of the recording, where the file is one of our results
    duration: float | None = None


@dataclass(frozen=True, slots=True)
class Input:
    """A recording to work on or, with an `offset`, a part of one."""

    file: str
    offset: float | None = None
    duration: float | None = None  # of the part; None: to the file's end
    more: dict[str, Any] | None = None  # the other keys of its row in a list, which its result inherits
    words: Annotations | None = None  # in the recogniser's place
    turns: list[SpeakerTurn] | None = None  # in the speaker model's place


def is_vocal(event: Mapping[str, Any]) -> bool:
    """Whether a speaker makes this sound, as against one in the background."""
    if "kind" in event:
        return bool(event["kind"] == "vocal")
    return taxonomy.is_vocal_class(event["label"])


def in_order(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (event["start"], event["end"], event["label"]))


def within(events: Iterable[Event], duration: float) -> list[Event]:
    """The events, cut off where the recording ends."""
    return [event | {"end": min(event["end"], duration)} for event in events if event["start"] < duration]


def event_line(event: Event) -> str:
    cells = f"{event['start']:.2f}", f"{event['end']:.2f}", event["label"], f"{event['prob']:.2f}"
    return "\t".join(filter(None, (*cells, event.get("name"), event.get("caption"))))


def channel_name(channel: int) -> str:
    """The speaker's name, where only the channel is known."""
    return f"channel {channel}"


def is_record(document: Any) -> bool:
    """Whether parsed JSON is a result's record. A manifest's row may have its keys too, but lists for events."""
    if not isinstance(document, dict) or "file" not in document:
        return False
    events = document.get("events")
    return "error" in document or (isinstance(events, list) and not any(isinstance(each, list) for each in events))
