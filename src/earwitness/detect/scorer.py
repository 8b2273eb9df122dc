"""Frame probabilities for a stream of any length, from overlapping windows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from earwitness.audio import levels
from earwitness.audio.levels import FRAME, FRAME_S
from earwitness.core.records import Floats
from earwitness.core.threads import Batcher, ordered_map, shared_pool
from earwitness.detect import features
from earwitness.detect.events import RULES, Rules
from earwitness.detect.model_folder import NETWORK, REFEREE
from earwitness.detect.referee import Referee
from earwitness.runtime.session import open_session

SHORTEST_WINDOW = 32  # frames
BATCH = 64
STRIDE = 8  # the network takes a multiple of this many frames

# The reference level follows the loudest recent window down at this rate. Scores then do not depend
# on the recording's gain, and yet room tone in a pause is not raised to the level of speech.
RELEASE_DB_PER_S = 0.5


@dataclass(frozen=True)
class Stretch:
    """Consecutive audio, and the final probabilities of its frames."""

    samples: Floats
    classes: Floats  # (frames, classes)
    speech: Floats  # voice activity (VAD)
    burst: Floats  # any vocal sound that is not speech


class Scoring(Protocol):
    outputs: int
    rules: Sequence[Rules]
    threads: int
    device: str

    def score(self, blocks: Iterable[Floats], eager: bool = True) -> Iterator[Stretch]: ...


class Window(NamedTuple):
    samples: Floats
    reference: float
    last: bool


class Scorer:
    """Windows run side by side, each on one thread: that scales better than threads inside the network.

    On a GPU, the windows of all the recordings that are being scored share batches. On a CPU, batches gain nothing.
    """

    window, overlap = 200, 24  # frames: 8 s and 0.96 s
    last_window = 304  # the last one stretches this far, so that no window is a short leftover
    rules = RULES

    def __init__(self, folder: Path, threads: int, device: str = "cpu", *, refereed: bool = True) -> None:
        self._session = open_session(folder / NETWORK, 1, device)
        self._referee = Referee(folder / REFEREE, device) if refereed and (folder / REFEREE).exists() else None
        self.threads, self.device = threads, device
        self._batcher = Batcher(self._run_batch, len, lambda _: BATCH) if device == "cuda" else None
        self.outputs: int = self._session.get_outputs()[0].shape[2]

    def score(self, blocks: Iterable[Floats], eager: bool = True) -> Iterator[Stretch]:
        """Unless `eager`, each window is scored before more audio is asked for."""
        tail = None
        rise = (np.sin(np.linspace(0, np.pi / 2, self.overlap + 2, dtype=np.float32)[1:-1]) ** 2)[:, None]
        lanes = 2 * BATCH if self._batcher else self.threads
        for window, probs in ordered_map(shared_pool(lanes), self._run, self._windows(blocks), 2 * lanes * eager + 1):
            if tail is not None:
                probs[: self.overlap] = probs[: self.overlap] * rise + tail * (1 - rise)
            final = len(probs) if window.last else self.window - self.overlap
            tail = probs[final:]
            yield self._stretch(window.samples[: final * FRAME], probs[:final])

    def _stretch(self, samples: Floats, probs: Floats) -> Stretch:
        return Stretch(samples, classes=probs[:, :-2], speech=probs[:, -1], burst=probs[:, -2])

    def _run(self, window: Window) -> tuple[Window, Floats]:
        frames = -(-len(window.samples) // FRAME)
        if levels.is_silent(window.samples):
            return window, np.zeros((frames, self.outputs), np.float32)
        return window, self._probs(window)[:frames]

    def _probs(self, window: Window) -> Floats:
        return self.hear(padded_spectrogram(window.samples - window.samples.mean(), window.reference))

    def hear(self, power: Floats) -> Floats:
        """The probabilities for one spectrogram."""
        (probs,) = (self._batcher or self._run_batch)([power])
        if self._referee:
            self._referee.revise(power, probs)
        return probs

    def _run_batch(self, powers: list[Floats]) -> list[Floats]:
        stacked = np.stack(powers) if len(powers) > 1 else powers[0][None]
        return list(self._session.run(["probs"], {"power": stacked})[0])

    def _windows(self, blocks: Iterable[Floats]) -> Iterator[Window]:
        hop = self.window - self.overlap
        release = 10 ** (-RELEASE_DB_PER_S * hop * FRAME_S / 10)
        held, reference = np.zeros(0, np.float32), 0.0

        def window(samples: Floats, last: bool) -> Window:
            nonlocal reference
            reference = max(levels.level(samples), reference * release)
            return Window(samples, reference, last)

        for block in blocks:
            held = np.concatenate([held, block])
            while len(held) > self.last_window * FRAME:
                yield window(held[: self.window * FRAME], False)
                held = held[hop * FRAME :]
        if len(held):
            yield window(held, True)


def padded_spectrogram(samples: Floats, reference: float) -> Floats:
    """Of the samples with as much silence after them as the network needs."""
    frames = -(-len(samples) // FRAME)
    length = max(SHORTEST_WINDOW, frames + -frames % STRIDE) * FRAME
    whole = samples if length == len(samples) else np.pad(samples, (0, length - len(samples)))
    return features.spectrogram(whole, reference)
