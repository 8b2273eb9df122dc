"""Short pieces of audio, as users give them or as they are cut from a recording."""

from collections.abc import Iterable, Iterator
from itertools import islice
from os import PathLike
from typing import NamedTuple, TypeVar

import numpy as np

from earwitness.audio import Recording, Source, levels, load_audio
from earwitness.audio.levels import USUAL_LEVEL
from earwitness.bursts.spans import Span
from earwitness.core.records import SAMPLE_RATE, Event, Floats
from earwitness.errors import OptionError

T = TypeVar("T")
Timed = TypeVar("Timed", Span, Event)

_CONTEXT = 10 * SAMPLE_RATE
_AT_ONCE = 64  # cuts held in memory


class Cut(NamedTuple):
    samples: Floats
    reference: float = USUAL_LEVEL  # the level of what goes on round it


def several(sources: Iterable[T]) -> Iterable[T]:
    """Refuses one recording where a list of them is due, since a name or an array can be iterated too."""
    if isinstance(sources, str | bytes | PathLike) or getattr(sources, "ndim", None) == 1:
        raise OptionError("expected a list of cuts: put a single one in brackets")
    return sources


def as_cuts(sources: Iterable[Source | Cut]) -> list[Cut]:
    return [source if isinstance(source, Cut) else Cut(load_audio(source)) for source in several(sources)]


def with_cuts(spans: list[Timed], recording: Recording) -> Iterator[tuple[list[Timed], list[Cut]]]:
    """In batches, from a second reading, so that a long recording is never held whole."""
    if not spans:
        return
    cuts = cut_out(recording.again(), ((span["start"], span["end"]) for span in spans))
    for first in range(0, len(spans), _AT_ONCE):
        yield spans[first : first + _AT_ONCE], list(islice(cuts, _AT_ONCE))


def cut_out(recording: Recording, spans: Iterable[tuple[float, float]]) -> Iterator[Cut]:
    """The spans are in order of their starts. Only a few seconds round each are held at a time."""
    blocks = iter(recording)
    held = np.zeros(0, np.float32)
    held_from = 0
    for start, end in spans:
        first = round(start * SAMPLE_RATE)
        stop = round(end * SAMPLE_RATE)
        while held_from + len(held) < stop + _CONTEXT:
            block = next(blocks, None)
            if block is None:
                break
            past = min(len(held), max(0, first - _CONTEXT - held_from))
            held = np.concatenate([held[past:], block])
            held_from += past
        before, samples, after = np.split(held, [first - held_from, stop - held_from])
        around = np.concatenate([before[-_CONTEXT:], after[:_CONTEXT]])
        yield Cut(samples.copy(), _reference(samples, around))


def _reference(samples: Floats, around: Floats) -> float:
    """The level round a cut, unless too little is there, or next to nothing is heard in it."""
    if len(around) <= 2 * SAMPLE_RATE:
        return USUAL_LEVEL
    level = levels.level(around)
    return level if level > levels.level(samples) / 1000 else USUAL_LEVEL
