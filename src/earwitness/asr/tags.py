"""The tags that a tuned Whisper writes, as timed events."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from earwitness.asr.chunks import Chunk
from earwitness.audio import levels
from earwitness.audio.levels import FRAME_S
from earwitness.core.class_names import any_class, known_class
from earwitness.core.intervals import runs
from earwitness.core.records import Event

_TAG = re.compile(r"(Ġ*)\[Ġ*([A-Za-z][A-Za-z0-9_Ġ-]*)\](?=([A-Za-z0-9]?))")  # Ġ is a space among tokens


class Written(NamedTuple):
    """A tag, and its tokens."""

    name: str
    first: int
    stop: int


def take_out(tokens: Sequence[str], declared: Collection[str]) -> tuple[list[str], list[Written]]:
    """As many tokens, without the characters of any tag that is `declared` or names a class."""
    owners = [index for index, token in enumerate(tokens) for _ in token]
    characters, found = list("".join(tokens)), []
    for match in _TAG.finditer("".join(tokens)):
        name = re.sub("[Ġ-]+", "_", match[2].lower()).strip("_")
        if name in declared or known_class(name):
            first = match.end(1) if match[3] else match.start()  # a word that follows at once keeps the space
            characters[first : match.end()] = [""] * (match.end() - first)
            found.append(Written(name, owners[match.end(1)], owners[match.end() - 1] + 1))
    rest = [""] * len(tokens)
    for owner, character in zip(owners, characters, strict=True):
        rest[owner] += character
    return rest, found


def locate(chunk: Chunk, start: float, end: float, earliest: float, latest: float) -> tuple[float, float]:
    """On the chunk's clock, the sound that is no speech and best fits a tag's own times, within the limits."""
    first = min(int(earliest / FRAME_S), len(chunk) - 1)
    stop = int(np.clip(np.ceil(latest / FRAME_S), first + 1, len(chunk)))
    power = levels.frame_power(chunk.samples[first:stop].ravel()) * (chunk.speech[first:stop] < 0.5)
    sounds = [(first + a, first + b) for a, b in runs(power > power.max() / 200, bridge=8) if b - a > 1]
    closeness = np.exp(
        -np.abs(np.arange(first, stop) - np.clip(np.arange(first, stop), start / FRAME_S, end / FRAME_S)) / 8
    )
    weight = np.sqrt(power) * closeness
    if sounds:
        a, b = max(sounds, key=lambda run: float(weight[run[0] - first : run[1] - first].sum()))
        return a * FRAME_S, b * FRAME_S
    return start, max(end, start + 2 * FRAME_S)


def as_event(name: str, chunk: Chunk, start: float, end: float, prob: float) -> Event:
    """On the recording's clock. A finer name than the class's, such as `chuckle`, is kept."""
    first = min(round(start / FRAME_S), len(chunk) - 1)
    places = chunk.places[first : max(first + 1, round(end / FRAME_S))]
    start, end = round(float(places[0]) * FRAME_S, 2), round(float(places[0] + len(places)) * FRAME_S, 2)
    event = Event(label=any_class(name), start=start, end=end, prob=round(prob, 3))
    return event if name == event["label"] else event | {"name": name}
