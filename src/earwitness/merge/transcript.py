"""The tagged text: `I think [sigh] we should <horn> go </horn>`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from earwitness import taxonomy
from earwitness.merge.placement import Timeline
from earwitness.merge.words import Token, read_words
from earwitness.script import is_unspaced

SAME_SPAN_S = 1.5  # a background sound that returns this soon, with no word between, stays one span


@dataclass(eq=False)
class _Sound:
    label: str
    start: float
    end: float
    first: int  # slots
    stop: int

    def name(self, times: bool) -> str:
        return f"{self.label} {self.start:.2f}-{self.end:.2f}" if times else self.label


def rich_transcript(words: Iterable[Any], events: Iterable[Mapping[str, Any]], *, times: bool = False) -> str:
    """The words in their own order and spacing, with `[tag]` for the speaker's sounds and `<tag> </tag>` round others.

    Words are (word, start, end), and a time may be None. Events need `label`, `start` and `end`.
    With `times`, tags read `[cough 0.68-2.00]`.
    """
    tokens = read_words(words)
    slots = _tags(_place(Timeline(tokens), events), len(tokens), times)
    text = []
    for slot, tags in enumerate(slots):
        before, after = tokens[slot - 1] if slot else None, tokens[slot] if slot < len(tokens) else None
        if tags:
            space = _space_round_tags(before, after)
            text += [space if before else "", space.join(tags), space if after else ""]
        elif after and after.spaced:
            text.append(" ")
        text.append(after.text if after else "")
    return "".join(text)


def _place(timeline: Timeline, events: Iterable[Mapping[str, Any]]) -> list[_Sound]:
    sounds: list[_Sound] = []
    latest: dict[str, _Sound] = {}
    for start, end, label in sorted((float(e["start"]), float(e["end"]), str(e["label"])) for e in events):
        end = max(start, end)
        if taxonomy.is_speaker(label):
            slot = timeline.span(start, end)[0] if label in taxonomy.MANNERS else timeline.slot(start, end)
            sounds.append(_Sound(label, start, end, slot, slot))
            continue
        first, stop = timeline.span(start, end)
        last = latest.get(label)
        if last and (
            start <= last.end or first < last.stop or (first == last.stop and start - last.end <= SAME_SPAN_S)
        ):
            last.end, last.first, last.stop = max(last.end, end), min(last.first, first), max(last.stop, stop)
        else:
            latest[label] = _Sound(label, start, end, first, stop)
            sounds.append(latest[label])
    return sounds


def _tags(sounds: list[_Sound], words: int, times: bool) -> Iterator[list[str]]:
    """The tags of each slot. Where two spans cross, the inner one is closed and opened again."""
    marks: dict[int, list[tuple[float, int, _Sound]]] = defaultdict(list)
    for sound in sounds:
        speaker = taxonomy.is_speaker(sound.label)
        marks[sound.first].append(((sound.start + sound.end) / 2 if speaker else sound.start, 0, sound))
        if not speaker:
            marks[sound.stop].append((sound.end, 1, sound))
    markup = _Markup(times)
    for slot in range(words + 1):
        for _, closes, sound in sorted(marks.get(slot, ()), key=lambda mark: mark[:2]):
            if closes:
                markup.close(sound)
            elif taxonomy.is_speaker(sound.label):
                markup.point(sound)
            else:
                markup.open(sound)
        yield markup.take()


class _Markup:
    """Writes a span's opening tag only when something goes inside it, so that the longest can be outermost."""

    def __init__(self, times: bool) -> None:
        self._times = times
        self._tags: list[str] = []
        self._open: list[_Sound] = []
        self._waiting: list[_Sound] = []
        self._written: set[_Sound] = set()

    def open(self, sound: _Sound) -> None:
        self._waiting.append(sound)

    def point(self, sound: _Sound) -> None:
        self._flush()
        self._tags.append(f"[{sound.name(self._times)}]")

    def close(self, sound: _Sound) -> None:
        if sound not in self._written:
            self._flush()
        while sound in self._open:
            self._waiting.append(self._open.pop())
            self._tags.append(f"</{self._waiting[-1].label}>")
        self._waiting.remove(sound)

    def take(self) -> list[str]:
        """The tags that stand before the next word."""
        self._flush()
        tags, self._tags = self._tags, []
        return tags

    def _flush(self) -> None:
        for sound in sorted(self._waiting, key=lambda s: (s.stop, s.end), reverse=True):
            self._tags.append(f"<{sound.name(self._times)}>")
            self._open.append(sound)
            self._written.add(sound)
        self._waiting = []


def _space_round_tags(before: Token | None, after: Token | None) -> str:
    if before and after and after.spaced:
        return " "
    neighbours = [token.text for token in (before, after) if token]
    return "" if any(is_unspaced(character) for text in neighbours for character in text) else " "
