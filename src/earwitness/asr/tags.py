"""The tags that a tuned Whisper writes, as timed events."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from earwitness.asr.chunks import Chunk
from earwitness.audio import levels
from earwitness.audio.levels import FRAME_S
from earwitness.core.class_names import any_class, known_class
from earwitness.core.intervals import runs
from earwitness.core.records import Event
from earwitness.merge.tag_text import TAG, tag_names
from earwitness.whisper.tokens import SPACE

QUIETEST = 1 / 200  # of the loudest power nearby: anything weaker is no sound
REACH = 8  # frames: a gap that a sound may have, and the distance at which a sound counts 1/e as much


class Written(NamedTuple):
    """A tag, and its tokens."""

    name: str
    first: int
    stop: int


def take_out(tokens: Sequence[str], declared: Collection[str]) -> tuple[list[str], list[Written]]:
    """As many tokens, without the characters of any `[tag]` that is `declared` or names a class."""
    owners = [index for index, token in enumerate(tokens) for _ in token]
    characters = list("".join(tokens))
    text = "".join(characters).replace(SPACE, " ")
    found = []
    for match in TAG.finditer(text):
        if not match[0].startswith("["):
            continue
        (name,) = tag_names(match[0])
        if name not in declared and not known_class(name):
            continue
        first, stop = match.span()
        found.append(Written(name, owners[first], owners[stop - 1] + 1))
        following = text[stop : stop + 1]
        if not (following.isascii() and following.isalnum()):  # a word that follows at once keeps the space
            first = len(text[:first].rstrip(" "))
        characters[first:stop] = [""] * (stop - first)
    rest = [""] * len(tokens)
    for owner, character in zip(owners, characters, strict=True):
        rest[owner] += character
    return rest, found


def locate(chunk: Chunk, start: float, end: float, earliest: float, latest: float) -> tuple[float, float]:
    """On the chunk's clock, the sound that is no speech and best fits a tag's own times, within the limits."""
    first = min(int(earliest / FRAME_S), len(chunk) - 1)
    stop = int(np.clip(np.ceil(latest / FRAME_S), first + 1, len(chunk)))
    power = levels.frame_power(chunk.samples[first:stop].ravel())
    power[chunk.speech[first:stop] >= 0.5] = 0
    sounds = [(a, b) for a, b in runs(power > power.max() * QUIETEST, bridge=REACH) if b - a > 1]
    if not sounds:
        return start, max(end, start + 2 * FRAME_S)
    frames = np.arange(first, stop)
    distance = np.abs(frames - np.clip(frames, start / FRAME_S, end / FRAME_S))
    weight = np.sqrt(power) * np.exp(-distance / REACH)
    begin, finish = max(sounds, key=lambda run: float(weight[run[0] : run[1]].sum()))
    return (first + begin) * FRAME_S, (first + finish) * FRAME_S


def as_event(name: str, chunk: Chunk, start: float, end: float, prob: float) -> Event:
    """On the recording's clock. A finer name than the class's, such as `chuckle`, is kept."""
    first = min(round(start / FRAME_S), len(chunk) - 1)
    places = chunk.places[first : max(first + 1, round(end / FRAME_S))]
    event = Event(
        label=any_class(name),
        start=round(float(places[0]) * FRAME_S, 2),
        end=round(float(places[0] + len(places)) * FRAME_S, 2),
        prob=round(prob, 3),
    )
    if name != event["label"]:
        event["name"] = name
    return event
