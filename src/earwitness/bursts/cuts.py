"""Short pieces of audio, as users give them or as they are cut from a recording."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from earwitness.audio import Recording, Source, levels, load_audio
from earwitness.audio.levels import USUAL_LEVEL
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.errors import OptionError

_CONTEXT = 10 * SAMPLE_RATE


class Cut(NamedTuple):
    samples: Floats
    reference: float = USUAL_LEVEL  # the level of what goes on round it


def as_cuts(sources: Iterable[Source | Cut]) -> list[Cut]:
    if isinstance(sources, str) or (isinstance(sources, np.ndarray) and sources.ndim == 1):
        raise OptionError("expected a list of cuts: put a single one in brackets")
    return [source if isinstance(source, Cut) else Cut(_samples(source)) for source in sources]


def _samples(source: Source) -> Floats:
    return np.zeros(0, np.float32) if isinstance(source, np.ndarray) and not source.size else load_audio(source)


def cut_out(recording: Recording, spans: Iterable[tuple[float, float]]) -> Iterator[Cut]:
    """The spans are in order of their starts. Only a few seconds round each are held at a time."""
    blocks, held, offset = iter(recording), np.zeros(0, np.float32), 0
    for start, end in spans:
        first, stop = round(start * SAMPLE_RATE), round(end * SAMPLE_RATE)
        while offset + len(held) < stop + _CONTEXT and (block := next(blocks, None)) is not None:
            past = min(len(held), max(0, first - _CONTEXT - offset))
            held, offset = np.concatenate([held[past:], block]), offset + past
        before, samples, after = np.split(held, [first - offset, stop - offset])
        around = np.concatenate([before[-_CONTEXT:], after[:_CONTEXT]])
        level = levels.level(around) if len(around) > 2 * SAMPLE_RATE else 0
        yield Cut(samples.copy(), level if level > levels.level(samples) / 1000 else USUAL_LEVEL)
