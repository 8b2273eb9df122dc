"""The batches of a training run, made in worker processes if asked. A batch depends only on its step."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from earwitness.audio import levels
from earwitness.core.records import Floats
from earwitness.corpus.mixing.clip import UNKNOWN
from earwitness.corpus.mixing.mixer import Mixer
from earwitness.detect import features
from earwitness.training.detector.config import Config
from earwitness.training.detector.distil import Teacher

Encoder = Callable[[Floats], Floats]


class Batch(NamedTuple):
    inputs: Tensor
    targets: Tensor
    taught: Tensor  # the teacher's probabilities; empty if there is none


class Batches(Dataset[Batch]):
    """One process's share of each step's examples. The teacher and a frozen encoder hear each of them once, here."""

    def __init__(
        self, mixer: Mixer, outputs: Sequence[str], config: Config, share: range, encode: Encoder | None = None
    ) -> None:
        self._mixer = mixer
        self._columns = [mixer.bank.column[name] for name in outputs]
        self._config = config
        self._share = share
        self._encode = encode
        self._teacher = Teacher(config.teacher, outputs) if config.teacher else None

    def __getitem__(self, step: int) -> Batch:
        config = self._config
        frames = config.frames if step < 0.8 * config.steps else config.final_frames
        inputs, targets, taught = [], [], []
        for index in self._share:
            power, wanted = self._example((config.seed, step, index), frames)
            inputs.append(self._encode(power) if self._encode else power)
            targets.append(wanted[:, self._columns])
            if self._teacher:
                taught.append(self._teacher.probs(power))
        return Batch(*(torch.from_numpy(np.array(part, np.float32)) for part in (inputs, targets, taught)))

    def from_step(self, first: int, device: str) -> Iterable[Batch]:
        workers = self._config.workers
        return DataLoader(
            self,
            batch_size=None,
            sampler=range(first, self._config.steps),
            num_workers=workers,
            multiprocessing_context="fork" if workers else None,  # so that the workers share the mapped audio
            pin_memory=device == "cuda",
        )

    def _example(self, seed: tuple[int, ...], frames: int) -> tuple[Floats, Floats]:
        mixed = self._mixer.example(seed, frames)
        rng = np.random.default_rng((*seed, 1))
        # In use, the reference level can come from a louder stretch just before the window.
        db = rng.uniform(-3, 5) if rng.random() < 0.85 else rng.uniform(5, 20)
        if not (mixed.targets > UNKNOWN).any() and rng.random() < 0.5:
            db = rng.uniform(20, 70)
        return features.spectrogram(mixed.samples, levels.level(mixed.samples) * 10 ** (db / 10)), mixed.targets
