"""Scoring with a model in the Speech Event Detector's published layout, by that project's own windows."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from earwitness.audio.levels import FRAME
from earwitness.core import taxonomy
from earwitness.core.records import Floats
from earwitness.detect import features, published_graph
from earwitness.detect.events import Rules
from earwitness.detect.model_folder import EMBEDDED, PUBLISHED_WEIGHTS, ModelConfig
from earwitness.detect.scorer import Scorer, Stretch
from earwitness.errors import ModelError
from earwitness.runtime.session import open_session

WINDOW, HOP = 200, 50  # frames: 8 s every 2 s


class PublishedScorer:
    """That network has no output for speech, so the embedded model supplies it."""

    # That project's thresholds were chosen for its own smoothing and hysteresis.
    rules: Sequence[Rules] = tuple(Rules(5, 0.6, bridge, shortest=4, median=True, trim=False) for bridge in (7, 25))

    def __init__(self, folder: Path, config: ModelConfig, threads: int, device: str) -> None:
        path = folder / PUBLISHED_WEIGHTS
        try:
            weights = {name: value.astype(np.float32) for name, value in load_file(path).items()}
            self._session = open_session(published_graph.build(weights, WINDOW + 1), threads, device)
        except (KeyError, ValueError, SafetensorError, ModelError) as error:
            raise ModelError(f"{path} does not hold the Speech Event Detector's network: {error}") from error
        self._embedded = Scorer(EMBEDDED, threads, device, refereed=False)  # the referee never revises speech
        self.outputs, self.threads, self.device = len(weights["head.bias"]) + 2, threads, device
        self._burst_columns = [
            column
            for column, entry in enumerate(config.classes)
            if "balanced" in entry.thresholds
            and taxonomy.is_vocal_class(entry.name)
            and entry.name not in taxonomy.IN_ANY_SPEECH
        ]

    def score(self, blocks: Iterable[Floats], eager: bool = True) -> Iterator[Stretch]:
        samples, speech = np.zeros(0, np.float32), np.zeros(0, np.float32)
        sums = np.zeros((WINDOW + 1, self.outputs - 1), np.float32)  # its last column counts the windows

        def advance(frames: int) -> Stretch:
            nonlocal samples, speech, sums
            sums += np.pad(self._run(samples[: WINDOW * FRAME]), ((0, 0), (0, 1)), constant_values=1)
            classes = sums[:frames, :-1] / sums[:frames, -1:]
            burst = np.minimum(1, classes[:, self._burst_columns].sum(axis=1))
            final = Stretch(samples[: frames * FRAME], classes, speech[:frames], burst)
            samples, speech, sums = (
                samples[frames * FRAME :],
                speech[frames:],
                np.pad(sums[frames:], ((0, frames), (0, 0))),
            )
            return final

        for stretch in self._embedded.score(blocks, eager):
            samples, speech = np.concatenate([samples, stretch.samples]), np.concatenate([speech, stretch.speech])
            while len(speech) > WINDOW:
                yield advance(HOP)
        if len(speech):
            yield advance(len(speech))

    def _run(self, samples: Floats) -> Floats:
        power = features.centred_spectrogram(np.pad(samples, (0, WINDOW * FRAME - len(samples))))
        probs: Floats = self._session.run(None, {"power": power})[0][0]
        return probs
