"""Frame probabilities for a stream of any length, from overlapping windows."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec
import numpy as np

from earwitness.audio import levels
from earwitness.audio.levels import FRAME, FRAME_S
from earwitness.core.records import Floats
from earwitness.core.threads import ordered_map, shared_pool

# The reference level follows the loudest recent window down at this rate. Scores then do not depend
# on the recording's gain, and yet room tone in a pause is not raised to the level of speech.
RELEASE_DB_PER_S = 0.5


class Window(NamedTuple):
    samples: Floats
    reference: float  # the level that its features are relative to
    last: bool


class Windowing(msgspec.Struct, frozen=True):
    """Lengths are in frames."""

    length: int
    overlap: int
    longest_last: int  # the last window stretches this far, so that none is a short leftover

    @property
    def hop(self) -> int:
        return self.length - self.overlap

    def score(
        self,
        blocks: Iterable[Floats],
        network: Callable[[Window], Floats],
        outputs: int,
        threads: int,
        eager: bool = True,
    ) -> Iterator[tuple[Floats, Floats]]:
        """Consecutive samples with their (frames, outputs) probabilities, cross-faded where windows overlap.

        Windows run at once, each on one thread: that scales better than threads inside the network.
        Unless `eager`, each is scored before more audio is asked for.
        """

        def run(window: Window) -> tuple[Window, Floats]:
            frames = levels.frames_in(window.samples)
            if levels.is_silent(window.samples):
                return window, np.zeros((frames, outputs), np.float32)
            return window, network(window)[:frames]

        angles = np.linspace(0, np.pi / 2, self.overlap + 2, dtype=np.float32)[1:-1]
        rise = np.sin(angles)[:, None] ** 2
        ahead = 2 * threads + 1 if eager else 1
        tail = None
        for window, probs in ordered_map(shared_pool(threads), run, self._windows(blocks), ahead):
            if tail is not None:
                probs[: self.overlap] = probs[: self.overlap] * rise + tail * (1 - rise)
            settled = len(probs) if window.last else self.hop
            tail = probs[settled:]
            yield window.samples[: settled * FRAME], probs[:settled]

    def _windows(self, blocks: Iterable[Floats]) -> Iterator[Window]:
        release = 10 ** (-RELEASE_DB_PER_S * self.hop * FRAME_S / 10)
        reference = 0.0
        for samples, last in self._cut(blocks):
            reference = max(levels.level(samples), reference * release)
            yield Window(samples, reference, last)

    def _cut(self, blocks: Iterable[Floats]) -> Iterator[tuple[Floats, bool]]:
        held = np.zeros(0, np.float32)
        for block in blocks:
            held = np.concatenate([held, block])
            while len(held) > self.longest_last * FRAME:
                yield held[: self.length * FRAME], False
                held = held[self.hop * FRAME :]
        if len(held):
            yield held, True
