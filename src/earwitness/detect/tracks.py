"""What every scorer gives: audio, with named tracks of frame probabilities."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol

import msgspec
import numpy as np

from earwitness.core.records import Floats
from earwitness.detect.events import Kind, Rules


class Stretch(msgspec.Struct, frozen=True):
    """Consecutive audio, and the final probabilities of its frames."""

    samples: Floats
    classes: Floats  # (frames, classes)
    speech: Floats  # voice activity (VAD)
    burst: Floats  # any vocal sound that is not speech


class Scoring(Protocol):
    outputs: int  # of its network
    rules: Mapping[Kind, Rules]
    threads: int
    device: str

    def score(self, blocks: Iterable[Floats], eager: bool = True) -> Iterator[Stretch]: ...


def any_of(probs: Floats, columns: Sequence[int]) -> Floats:
    """The probability of one of several sounds that exclude each other."""
    return np.asarray(np.minimum(1, probs[:, columns].sum(axis=1)))
