"""Fine-tuning a transformers model. The run resumes, and keeps the checkpoint that validates best."""

import json
import logging
import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import torch
import transformers

from earwitness.core.records import SAMPLE_RATE
from earwitness.errors import OptionError
from earwitness.training.common import load_checkpoint, save_checkpoint
from earwitness.training.optimiser import mixed_precision, without_denormals
from earwitness.training.run_folder import CHECKPOINT, RunFolder
from earwitness.whisper import mel

HISTORY = "history.json"
CHECKPOINT_EVERY_S = 120
IGNORED = -100  # a label that transformers leaves out of the loss
FRESH_SPEED_UP = 10  # of the learning rate, for parameters that hold new symbols
POSITIONS_PER_S = SAMPLE_RATE // mel.HOP // 2  # of Whisper's encoder

T = TypeVar("T", contravariant=True)
Figures = dict[str, float]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    accumulate: int  # batches to a step
    learning_rate: float
    validate_every: int  # examples


class Tuner(Protocol[T]):
    model: Any
    fresh: Sequence[str]  # the parameters that hold new symbols

    def loss(self, batch: Sequence[T]) -> torch.Tensor: ...

    def validate(self) -> Figures:
        """Figures for the history. The checkpoint with the lowest `cost` is kept."""

    def save(self, out: Path) -> None: ...


@without_denormals()
def tune(tuner: Tuner[T], examples: Sequence[T], schedule: Schedule, folder: RunFolder, device: str) -> None:
    """Leave in the claimed `folder` the best model, and each validation's figures. The first is the untuned model's."""
    _Tuning(tuner, examples, schedule, folder, device).run()


class _Tuning(Generic[T]):
    def __init__(
        self, tuner: Tuner[T], examples: Sequence[T], schedule: Schedule, folder: RunFolder, device: str
    ) -> None:
        self._tuner = tuner
        self._examples = examples
        self._schedule = schedule
        self._folder = folder
        self._device = device
        self._checkpoint = folder.path / CHECKPOINT
        self._model = tuner.model.to(device)
        self._trained = {name: weight for name, weight in self._model.named_parameters() if weight.requires_grad}
        self._step_size = schedule.batch * schedule.accumulate
        self._steps = schedule.epochs * math.ceil(len(examples) / self._step_size)
        self._history: list[Figures] = []

        old = [weight for name, weight in self._trained.items() if name not in tuner.fresh]
        fresh = [weight for name, weight in self._trained.items() if name in tuner.fresh]
        groups = [
            {"params": old, "lr": schedule.learning_rate},
            {"params": fresh, "lr": schedule.learning_rate * FRESH_SPEED_UP},
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
        self._rates = transformers.get_cosine_schedule_with_warmup(self._optimiser, self._steps // 10, self._steps)

    def run(self) -> None:
        done = self._resume()
        validate_every = math.ceil(self._schedule.validate_every / self._step_size)
        saved_at = time.monotonic()
        for step, chosen in islice(enumerate(self._shuffled(), 1), done, None):
            self._learn(step, chosen)
            last = step == self._steps
            validating = last or step % validate_every == 0
            if validating:
                self._validate(step)
                self._publish()
            if not last and (validating or time.monotonic() - saved_at > CHECKPOINT_EVERY_S):
                self._save(step)
                saved_at = time.monotonic()
        self._folder.finish()
        self._checkpoint.unlink()

    def _shuffled(self) -> Iterator[torch.Tensor]:
        """The examples of each step."""
        generator = torch.Generator().manual_seed(0)
        for _ in range(self._schedule.epochs):
            yield from torch.randperm(len(self._examples), generator=generator).split(self._step_size)

    def _learn(self, step: int, chosen: torch.Tensor) -> None:
        transformers.set_seed(step)
        self._model.train()
        for batch in chosen.split(self._schedule.batch):
            with mixed_precision(self._device):
                loss = self._tuner.loss([self._examples[index] for index in batch])
            (loss * len(batch) / len(chosen)).backward()
        torch.nn.utils.clip_grad_norm_(self._trained.values(), 1.0)
        self._optimiser.step()
        self._rates.step()
        self._optimiser.zero_grad()

    def _validate(self, step: int) -> None:
        self._model.eval()
        with torch.no_grad():
            figures = {"step": step} | {name: round(value, 4) for name, value in self._tuner.validate().items()}
        log.info("of %d steps: %s", self._steps, figures)
        self._history.append(figures)

    def _publish(self) -> None:
        best = min(self._history[1:], key=lambda figures: figures["cost"])
        with self._folder.publishing() as scratch:
            if best is self._history[-1]:
                self._tuner.save(scratch)
            (scratch / HISTORY).write_text(json.dumps(self._history, indent=1) + "\n", "utf-8")

    def _save(self, step: int) -> None:
        state = {
            "history": self._history,
            "weights": self._trained,
            "optimiser": self._optimiser.state_dict(),
            "rates": self._rates.state_dict(),
        }
        save_checkpoint(self._checkpoint, step, state)

    def _resume(self) -> int:
        """The number of steps that are done."""
        saved = load_checkpoint(self._checkpoint, self._device)
        if saved is None:
            self._validate(0)
            self._save(0)
            return 0
        self._model.load_state_dict(saved["weights"], strict=False)
        self._optimiser.load_state_dict(saved["optimiser"])
        self._rates.load_state_dict(saved["rates"])
        self._history = saved["history"]
        return int(saved["step"])


def shorten(model: Any, seconds: int) -> Any:
    """Make a Whisper take this much audio in place of 30 s. Gives the feature extractor to save with it."""
    config = model.config
    count = seconds * POSITIONS_PER_S
    if count > config.max_source_positions:
        raise OptionError(f"the model hears at most {config.max_source_positions / POSITIONS_PER_S:g} s")
    config.max_source_positions = count
    positions = model.model.encoder.embed_positions
    positions.num_embeddings = count
    positions.weight = torch.nn.Parameter(positions.weight[:count].clone(), requires_grad=False)
    return transformers.WhisperFeatureExtractor(config.num_mel_bins, chunk_length=seconds)
