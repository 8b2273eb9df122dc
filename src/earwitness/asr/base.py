"""What the pipeline asks of any source of words."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Protocol

from earwitness.core.records import Event, Floats, Word

Speech = Iterable[tuple[Floats, Floats]]  # consecutive samples, each with the probability of speech in its frames


@dataclass(frozen=True)
class Transcription:
    words: list[Word]
    language: str | None = None
    tagged: list[Event] = field(default_factory=list)  # sounds that a model wrote among the words, with its scores
    marked: list[Event] = field(default_factory=list)  # sounds that a given text names, which have no scores
    subtitles: str | None = None  # the SRT or WebVTT text that the words came from


class Recogniser(Protocol):
    @property
    def name(self) -> str | None:
        """The model's name. None if the words come from no model, and so are the same whichever channel is heard."""

    @property
    def concurrency(self) -> int:
        """How many recordings it needs at once to fill its batches."""

    def recognise(self, speech: Speech) -> Transcription:
        """One recording's words. It need not read all of `speech`, and may be called from several threads."""
