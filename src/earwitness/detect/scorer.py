"""Frame probabilities for a stream of any length, from overlapping windows."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earwitness.concurrency import ordered_map, shared_pool
from earwitness.detect import features
from earwitness.detect.features import FRAME, FRAME_S
from earwitness.records import Floats
from earwitness.runtime import open_session

WINDOW, OVERLAP = 200, 24  # frames: 8 s and 0.96 s
LAST_WINDOW = 304  # the last one stretches this far, so that no window is a short leftover
SHORTEST_WINDOW = 32
STRIDE = 8  # the network takes a multiple of this many frames

# The reference level follows the loudest recent window down at this rate. Scores then do not depend
# on the recording's gain, and yet room tone in a pause is not raised to the level of speech.
RELEASE_DB_PER_S = 0.5

_RISE = (np.sin(np.linspace(0, np.pi / 2, OVERLAP + 2, dtype=np.float32)[1:-1]) ** 2)[:, None]


class Stretch(NamedTuple):
    """Consecutive audio, and its final probabilities as (frames, outputs)."""

    samples: Floats
    probs: Floats


class _Window(NamedTuple):
    samples: Floats
    reference: float
    last: bool


class Scorer:
    """Windows run side by side, each on one thread: that scales better than threads inside the network."""

    def __init__(self, network: Path, threads: int) -> None:
        self._session = open_session(network, 1)
        self._threads = threads
        self.outputs: int = self._session.get_outputs()[0].shape[2]

    def score(self, blocks: Iterable[Floats]) -> Iterator[Stretch]:
        tail = None
        pool = shared_pool(self._threads)
        for window, probs in ordered_map(pool, self._run, _windows(blocks), 2 * self._threads + 1):
            if tail is not None:
                probs[:OVERLAP] = probs[:OVERLAP] * _RISE + tail * (1 - _RISE)
            final = len(probs) if window.last else WINDOW - OVERLAP
            tail = probs[final:]
            yield Stretch(window.samples[: final * FRAME], probs[:final])

    def _run(self, window: _Window) -> tuple[_Window, Floats]:
        frames = -(-len(window.samples) // FRAME)
        if np.ptp(window.samples) == 0 or len(window.samples) < FRAME:  # nothing to hear
            return window, np.zeros((frames, self.outputs), np.float32)
        padded = np.pad(
            window.samples - window.samples.mean(),
            (0, max(SHORTEST_WINDOW, frames + -frames % STRIDE) * FRAME - len(window.samples)),
        )
        power = features.spectrogram(padded, window.reference)
        probs: Floats = self._session.run(None, {"power": power[None]})[0][0, :frames]
        return window, probs


def _windows(blocks: Iterable[Floats]) -> Iterator[_Window]:
    release = 10 ** (-RELEASE_DB_PER_S * (WINDOW - OVERLAP) * FRAME_S / 10)
    held, reference = np.zeros(0, np.float32), 0.0

    def window(samples: Floats, last: bool) -> _Window:
        nonlocal reference
        reference = max(features.level(samples), reference * release)
        return _Window(samples, reference, last)

    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) > LAST_WINDOW * FRAME:
            yield window(held[: WINDOW * FRAME], False)
            held = held[(WINDOW - OVERLAP) * FRAME :]
    if len(held):
        yield window(held, True)
