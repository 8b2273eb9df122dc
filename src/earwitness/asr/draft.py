"""One answer of Whisper's as timed words and sounds, with the speech that it leaves out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from math import exp

import numpy as np
from numpy.typing import NDArray

from earwitness.asr import coverage, tags
from earwitness.asr.chunks import Chunk
from earwitness.asr.words import place
from earwitness.audio.levels import FRAME_S
from earwitness.core.intervals import Run, paint
from earwitness.core.records import Event, Word
from earwitness.core.writing import is_punctuation, is_unspaced
from earwitness.whisper.search import Hypothesis
from earwitness.whisper.timing import token_steps
from earwitness.whisper.tokens import Group, group


@dataclass
class Draft:
    """What was made of some audio. Times and frames are the recording's."""

    words: list[Word] = field(default_factory=list)
    sounds: list[Event] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)  # frames of speech that no word accounts for

    @staticmethod
    def joined(drafts: Sequence["Draft"]) -> "Draft":
        """Of audio that does not overlap, in any order."""
        return Draft(
            sorted((word for draft in drafts for word in draft.words), key=lambda word: word.start),
            sorted((sound for draft in drafts for sound in draft.sounds), key=lambda sound: sound["start"]),
            sorted(frame for draft in drafts for frame in draft.unread),
        )

    @property
    def text(self) -> str:
        return "".join(word.word for word in self.words)


def by_phrase(chunk: Chunk, said: Hypothesis, declared_tags: Collection[str]) -> list[Draft]:
    """A draft for each of the chunk's phrases. No word's times reach outside its own."""
    phrases = chunk.phrases()
    tokens, written = tags.take_out(said.tokens, declared_tags)
    words = _words(tokens)
    shares = coverage.frame_shares(said.attention, chunk)
    owners = coverage.bind(words, shares, phrases)

    times = _token_times(said, words, [phrases[owner] for owner in owners], len(chunk), whole=bool(written))
    spans = np.array([(times[word.first], times[word.stop]) for word in words]).reshape(-1, 2)

    drafts = [Draft() for _ in phrases]
    for tag in written:
        start, end = _make_room(tag, words, spans, times, chunk)
        prob = exp(sum(said.log_probs[tag.first : tag.stop]))
        drafts[_phrase_at(start, phrases)].sounds.append(tags.as_event(tag.name, chunk, start, end, prob))

    for index, (first, stop) in enumerate(phrases):
        phrase = chunk[first:stop]
        own = [at for at, owner in enumerate(owners) if owner == index]
        for at in own:
            start, end = np.clip(spans[at] - first * FRAME_S, 0, len(phrase) * FRAME_S)
            prob = float(np.exp(said.log_probs[words[at].first : words[at].stop]).mean())
            drafts[index].words.append(replace(place(words[at].text, start, end, phrase), prob=round(prob, 3)))
        if not own and coverage.is_explained(index, chunk, words, owners, shares):
            continue
        rows = [row for at in own for row in range(words[at].first, words[at].stop)]
        drafts[index].unread = phrase.places[coverage.unread(phrase, shares[rows, first:stop])].tolist()
    return drafts


def _words(tokens: Sequence[str]) -> list[Group]:
    words = group(tokens)
    if all(is_punctuation(word.text.strip()) for word in words):
        return []
    if not is_unspaced(words[0].text[0]):
        words[0].text = " " + words[0].text.lstrip()  # never glued to the chunk before
    return words


def _token_times(
    said: Hypothesis, words: Sequence[Group], homes: Sequence[Run], frames: int, whole: bool
) -> NDArray[np.float64]:
    """Each word is timed within its home phrase. Phrases without words are passed over, unless `whole`."""
    with_words = paint(homes, frames).repeat(2)
    barred = np.zeros((len(said.attention), 2 * frames), bool)
    for word, home in zip(words, homes, strict=True):
        barred[word.first : word.stop] = with_words & ~paint([home], frames).repeat(2)
    steps = np.arange(2 * frames) if whole or not words else np.flatnonzero(with_words)
    chosen = token_steps([row[:, steps] for row in said.attention], barred[:, steps])
    return np.asarray(steps[chosen] * (FRAME_S / 2))


def _make_room(
    tag: tags.Written, words: Sequence[Group], spans: NDArray[np.float64], times: NDArray[np.float64], chunk: Chunk
) -> tuple[float, float]:
    """The times of a tag's sound. The `spans` of the words on each side are moved out of it."""
    slot = sum(word.first < tag.first for word in words)
    earliest = spans[slot - 1, 0] + FRAME_S if slot else 0
    latest = spans[slot, 1] - FRAME_S if slot < len(words) else len(chunk) * FRAME_S
    start, end = tags.locate(chunk, times[tag.first], times[tag.stop], earliest, latest)
    spans[:slot] = np.minimum(spans[:slot], start)
    spans[slot:] = np.maximum(spans[slot:], end)
    return start, end


def _phrase_at(time: float, phrases: Sequence[Run]) -> int:
    return sum(first * FRAME_S <= time for first, _ in phrases[1:])
