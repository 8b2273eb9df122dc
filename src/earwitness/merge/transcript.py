"""The tagged text: `I think [sigh] we should <horn> go </horn>`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from earwitness.core import taxonomy
from earwitness.core.records import is_vocal
from earwitness.core.writing import is_unspaced
from earwitness.merge.placement import Timeline
from earwitness.merge.spelling import OWN, Spelling
from earwitness.merge.words import Token, as_tokens

SAME_SPAN_S = 1.5  # a background sound that returns this soon, with no word between, stays one span


@dataclass(eq=False)
class Sound:
    label: str
    start: float
    end: float
    prob: float
    vocal: bool
    first: int  # slots
    stop: int
    is_span: bool


class Tag(NamedTuple):
    kind: Literal["point", "open", "close"]
    sound: Sound

    def spelled(self, spelling: Spelling = OWN) -> str:
        marks = spelling.marks(self.sound.label, self.sound.vocal, self.sound.start, self.sound.end)
        return marks[1] if self.kind == "close" else marks[0]


def rich_transcript(words: Iterable[Any], events: Iterable[Mapping[str, Any]], *, times: bool = False) -> str:
    """The words in their own order and spacing, with `[tag]` for the speaker's sounds and `<tag> </tag>` round others.

    Words are (word, start, end), and a time may be None. Events need `label`, `start` and `end`.
    With `times`, tags read `[cough 0.68-2.00]`.
    """
    return spelled_text(words, events, Spelling(times=times))


def spelled_text(words: Iterable[Any], events: Iterable[Mapping[str, Any]], spelling: Spelling) -> str:
    return "".join(
        space + (piece.spelled(spelling) if isinstance(piece, Tag) else piece.text)
        for space, piece in pieces(words, events, spelling)
    )


def pieces(
    words: Iterable[Any], events: Iterable[Mapping[str, Any]], spelling: Spelling = OWN
) -> Iterator[tuple[str, Token | Tag]]:
    """The words and tags in reading order, each with the space (if any) before it."""
    tokens = as_tokens(words)
    for slot, tags in enumerate(_tags(_place(Timeline(tokens), events, spelling), len(tokens))):
        before = tokens[slot - 1] if slot else None
        after = tokens[slot] if slot < len(tokens) else None
        space = " " if after and after.spaced else ""
        if tags:
            space = _space_round_tags(before, after)
        for index, tag in enumerate(tags):
            yield space if before or index else "", tag
        if after:
            yield space, after


def _place(timeline: Timeline, events: Iterable[Mapping[str, Any]], spelling: Spelling) -> list[Sound]:
    sounds: list[Sound] = []
    latest: dict[str, Sound] = {}
    rows = ((float(e["start"]), float(e["end"]), str(e["label"]), e.get("prob") or 0.0, is_vocal(e)) for e in events)
    for start, end, label, prob, vocal in sorted(rows):
        if spelling.pauses and label == "laugh" and timeline.covers_a_word(start, end):
            vocal = False  # so that it is written as a span
        marks = spelling.marks(label, vocal)
        if not marks:
            continue
        end = max(start, end)
        if len(marks) == 1:
            between = vocal and label not in taxonomy.MANNERS
            slot = timeline.slot(start, end) if between else timeline.span(start, end)[0]
            sounds.append(Sound(label, start, end, prob, vocal, slot, slot, is_span=False))
            continue
        first, stop = timeline.span(start, end)
        last = latest.get(label)
        if last and (
            start <= last.end or first < last.stop or (first == last.stop and start - last.end <= SAME_SPAN_S)
        ):
            last.end, last.first, last.stop = max(last.end, end), min(last.first, first), max(last.stop, stop)
            last.prob = max(last.prob, prob)
        else:
            latest[label] = Sound(label, start, end, prob, vocal, first, stop, is_span=True)
            sounds.append(latest[label])
    return sounds


def _tags(sounds: list[Sound], words: int) -> Iterator[list[Tag]]:
    """The tags of each slot. Where two spans cross, the inner one is closed and opened again."""
    marks: dict[int, list[tuple[float, int, Sound]]] = defaultdict(list)
    for sound in sounds:
        marks[sound.first].append((sound.start if sound.is_span else (sound.start + sound.end) / 2, 0, sound))
        if sound.is_span:
            marks[sound.stop].append((sound.end, 1, sound))
    markup = _Markup()
    for slot in range(words + 1):
        for _, closes, sound in sorted(marks.get(slot, ()), key=lambda mark: mark[:2]):
            if closes:
                markup.close(sound)
            elif sound.is_span:
                markup.open(sound)
            else:
                markup.point(sound)
        yield markup.take()


class _Markup:
    """Writes a span's opening tag only when something goes inside it, so that the longest can be outermost."""

    def __init__(self) -> None:
        self._tags: list[Tag] = []
        self._open: list[Sound] = []
        self._waiting: list[Sound] = []
        self._written: set[Sound] = set()

    def open(self, sound: Sound) -> None:
        self._waiting.append(sound)

    def point(self, sound: Sound) -> None:
        self._flush()
        self._tags.append(Tag("point", sound))

    def close(self, sound: Sound) -> None:
        if sound not in self._written:
            self._flush()
        while sound in self._open:
            self._waiting.append(self._open.pop())
            self._tags.append(Tag("close", self._waiting[-1]))
        self._waiting.remove(sound)

    def take(self) -> list[Tag]:
        """The tags that stand before the next word."""
        self._flush()
        tags, self._tags = self._tags, []
        return tags

    def _flush(self) -> None:
        for sound in sorted(self._waiting, key=lambda s: (s.stop, s.end), reverse=True):
            self._tags.append(Tag("open", sound))
            self._open.append(sound)
            self._written.add(sound)
        self._waiting = []


def _space_round_tags(before: Token | None, after: Token | None) -> str:
    if before and after and after.spaced:
        return " "
    neighbours = [token.text for token in (before, after) if token]
    return "" if any(is_unspaced(character) for text in neighbours for character in text) else " "
