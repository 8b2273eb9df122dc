"""Frame probabilities from the networks of one of our model folders."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from earwitness.audio import levels
from earwitness.audio.levels import FRAME
from earwitness.core.records import Floats
from earwitness.core.threads import Batcher, shared_pool
from earwitness.detect import features
from earwitness.detect.events import RULES
from earwitness.detect.model_folder import NETWORK, REFEREE, Columns
from earwitness.detect.referee import Referee
from earwitness.detect.tracks import Stretch, any_of
from earwitness.detect.windows import Window, Windowing
from earwitness.runtime.session import open_session

WINDOWING = Windowing(length=200, overlap=24, longest_last=304)  # 8 s, of which 0.96 s overlap
SHORTEST_WINDOW = 32  # frames
STRIDE = 8  # the network takes a multiple of this many frames
BATCH = 64


class Scorer:
    """On a GPU, the windows of all the recordings that are being scored share batches. A CPU gains nothing by that.

    `columns` are the config's. Training leaves them out, since it scores a network before writing its config.
    """

    rules = RULES

    def __init__(
        self, folder: Path, threads: int, device: str = "cpu", *, columns: Columns | None = None, refereed: bool = True
    ) -> None:
        self.threads = threads
        self.device = device
        referee = None
        if refereed and (folder / REFEREE).exists():  # loaded meanwhile, on another core
            referee = shared_pool(threads).submit(Referee, folder / REFEREE, device)
        self._session = open_session(folder / NETWORK, 1, device)
        self.outputs: int = self._session.get_outputs()[0].shape[2]
        self._columns = columns or Columns.usual(self.outputs)
        self._referee = referee.result() if referee else None
        self._batcher = Batcher(self._run_batch, len, _largest_batch) if device == "cuda" else None

    def score(self, blocks: Iterable[Floats], eager: bool = True) -> Iterator[Stretch]:
        """Unless `eager`, each window is scored before more audio is asked for."""
        threads = 2 * BATCH if self._batcher else self.threads
        for samples, probs in WINDOWING.score(blocks, self._probs, self.outputs, threads, eager):
            yield Stretch(
                samples,
                classes=probs[:, self._columns.classes],
                speech=probs[:, self._columns.speech],
                burst=any_of(probs, self._columns.burst),
            )

    def hear(self, power: Floats) -> Floats:
        """The probabilities of all the outputs, for one spectrogram."""
        run = self._batcher or self._run_batch
        (probs,) = run([power])
        if self._referee:
            self._referee.revise(power, probs)
        return probs

    def hidden_states(self, power: Floats) -> list[Floats]:
        """The last hidden layer of the network and of its referee, each (frames, width), for one spectrogram."""
        sessions = [self._session, self._referee.session] if self._referee else [self._session]
        return [session.run(["hidden"], {"power": power[None]})[0][0] for session in sessions]

    def _probs(self, window: Window) -> Floats:
        return self.hear(padded_spectrogram(window.samples - window.samples.mean(), window.reference))

    def _run_batch(self, powers: list[Floats]) -> list[Floats]:
        stacked = np.stack(powers) if len(powers) > 1 else powers[0][None]
        return list(self._session.run(["probs"], {"power": stacked})[0])


def _largest_batch(_rows: int) -> int:
    return BATCH


def padded_spectrogram(samples: Floats, reference: float) -> Floats:
    """Of the samples with as much silence after them as the network needs."""
    frames = levels.frames_in(samples)
    length = max(SHORTEST_WINDOW, frames + -frames % STRIDE) * FRAME
    whole = samples if length == len(samples) else np.pad(samples, (0, length - len(samples)))
    return features.spectrogram(whole, reference)
