"""What the pipeline asks of any source of words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from earwitness.core.records import Event, Floats, Word

Speech = Iterable[tuple[Floats, Floats]]  # consecutive samples, each with the probability of speech in its frames


@dataclass(frozen=True)
class Transcription:
    words: list[Word]
    language: str | None = None
    tagged: list[Event] = field(default_factory=list)  # sounds that a model wrote among the words, with its scores
    marked: list[Event] = field(default_factory=list)  # sounds that a given text names, which have no scores
    subtitles: str | None = None  # the SRT or WebVTT text that the words came from
    untranscribed: list[tuple[float, float]] = field(default_factory=list)  # speech for which no words were found

    @staticmethod
    def joined(parts: Sequence["Transcription"]) -> "Transcription":
        """Of a model's consecutive parts. The language is the one that most of the words are in."""
        words = [word for part in parts for word in part.words]
        languages = Counter(word.language for word in words)
        return Transcription(
            words,
            max(languages, key=languages.__getitem__, default=None),
            tagged=[event for part in parts for event in part.tagged],
            untranscribed=[span for part in parts for span in part.untranscribed],
        )


class Recogniser(Protocol):
    @property
    def name(self) -> str | None:
        """The model's name. None if the words come from no model, and so are the same whichever channel is heard."""

    @property
    def concurrency(self) -> int:
        """How many recordings it needs at once to fill its batches."""

    def recognise(self, speech: Speech) -> Transcription:
        """One recording's words. It need not read all of `speech`, and may be called from several threads."""


@runtime_checkable
class Incremental(Protocol):
    """A recogniser that has some words ready before the recording ends."""

    def recognise_parts(self, speech: Speech) -> Iterator[Transcription]: ...
