"""Scoring with that network, by its own project's windows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from earwitness.audio.levels import FRAME
from earwitness.core.records import Floats
from earwitness.detect import features
from earwitness.detect.events import Kind, Rules
from earwitness.detect.published import graph
from earwitness.detect.published.config import WEIGHTS
from earwitness.detect.tracks import Scoring, Stretch, any_of
from earwitness.errors import ModelError
from earwitness.runtime.session import open_session

WINDOW = 200  # frames: 8 s
HOP = 50  # 2 s


class PublishedScorer:
    """That network has no output for speech, so the scorer `vad` supplies it."""

    def __init__(self, folder: Path, vad: Scoring, burst_columns: Sequence[int], low_ratio: float) -> None:
        path = folder / WEIGHTS
        try:
            weights = {name: value.astype(np.float32) for name, value in load_file(path).items()}
            self._session = open_session(graph.build(weights, WINDOW + 1), vad.threads, vad.device)
        except (KeyError, ValueError, SafetensorError, ModelError) as error:
            raise ModelError(f"{path} does not hold the Speech Event Detector's network: {error}") from error
        self._vad = vad
        self._burst_columns = burst_columns
        self.outputs = len(weights["head.bias"])
        self.threads = vad.threads
        self.device = vad.device
        # That project's thresholds were chosen for its own smoothing and hysteresis.
        vocal = Rules(smooth=5, low_ratio=low_ratio, bridge=7, shortest=4, median=True, trim=False)
        self.rules: Mapping[Kind, Rules] = {"vocal": vocal, "background": replace(vocal, bridge=25)}

    def score(self, blocks: Iterable[Floats], eager: bool = True) -> Iterator[Stretch]:
        samples = np.zeros(0, np.float32)
        speech = np.zeros(0, np.float32)
        mean = _OverlapMean(self.outputs)
        for stretch in self._vad.score(blocks, eager):
            samples = np.concatenate([samples, stretch.samples])
            speech = np.concatenate([speech, stretch.speech])
            while len(speech) > WINDOW:
                yield self._advance(samples, speech[:HOP], mean)
                samples = samples[HOP * FRAME :]
                speech = speech[HOP:]
        if len(speech):
            yield self._advance(samples, speech, mean)

    def _advance(self, samples: Floats, speech: Floats, mean: "_OverlapMean") -> Stretch:
        """Score the window that starts with `samples`, and settle the frames that `speech` covers."""
        window = samples[: WINDOW * FRAME]
        power = features.centred_spectrogram(np.pad(window, (0, WINDOW * FRAME - len(window))))
        mean.add(self._session.run(None, {"power": power})[0][0])
        classes = mean.take(len(speech))
        return Stretch(samples[: len(speech) * FRAME], classes, speech, any_of(classes, self._burst_columns))


class _OverlapMean:
    """For each frame that is not yet settled, the mean over the windows that have covered it."""

    def __init__(self, classes: int) -> None:
        self._sums = np.zeros((WINDOW + 1, classes), np.float32)
        self._counts = np.zeros((WINDOW + 1, 1), np.float32)

    def add(self, probs: Floats) -> None:
        self._sums += probs
        self._counts += 1

    def take(self, frames: int) -> Floats:
        settled = self._sums[:frames] / self._counts[:frames]
        self._sums = np.pad(self._sums[frames:], ((0, frames), (0, 0)))
        self._counts = np.pad(self._counts[frames:], ((0, frames), (0, 0)))
        return settled
