"""The plain records that pass between stages. Times are seconds on the recording's clock."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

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


class Word(NamedTuple):
    """One word, with its punctuation and the leading space (if any) that the recogniser gave it."""

    word: str
    start: float
    end: float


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

    def __getitem__(self, key: str) -> Any:
        """`result["transcript"]`, as in the JSON record."""
        return self.to_dict()[key]

    def __str__(self) -> str:
        return self.transcript

    def to_dict(self) -> dict[str, Any]:
        """The record that `--json` writes."""
        record: dict[str, Any] = {"version": RESULT_VERSION, "file": self.file, "duration": self.duration}
        record |= {"language": self.language, "events": self.events}
        if self.words is not None:
            record["words"] = [word._replace(word=word.word.strip())._asdict() for word in self.words]
            record["transcript"] = self.transcript
        return record | {"track": self.track, "warnings": self.warnings, "models": self.models}


@dataclass(frozen=True)
class Failure:
    """An input of a batch that gave no result."""

    file: str
    error: str

    def to_dict(self) -> dict[str, Any]:
        """The record that `--json` writes."""
        return {"version": RESULT_VERSION, "file": self.file, "error": self.error}
