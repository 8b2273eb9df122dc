"""Fine-tuning a transformers model. The run resumes, and keeps the checkpoint that validates best."""

import hashlib
import json
import logging
import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

import torch
import transformers

from earwitness.core.records import SAMPLE_RATE
from earwitness.errors import OptionError
from earwitness.training.common import check_training_device
from earwitness.training.optimiser import mixed_precision, without_denormals
from earwitness.whisper import mel

CHECKPOINT, PARTIAL, HISTORY = "checkpoint.pt", "checkpoint.partial", "history.json"
CHECKPOINT_EVERY_S = 120

T = TypeVar("T", contravariant=True)
Figures = dict[str, float]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    epochs: int = 3
    batch: int = 8
    accumulate: int = 1  # batches to a step
    learning_rate: float = 1e-5
    validate_every: int = 2000  # examples
    device: str = "cpu"


class Tuner(Protocol[T]):
    model: Any

    def loss(self, batch: Sequence[T]) -> torch.Tensor: ...

    def validate(self) -> Figures:
        """Figures for the history. The checkpoint with the lowest `cost` is kept."""

    def save(self, out: Path) -> None: ...


def check_run(out: Path, schedule: Schedule) -> None:
    """Before any model is loaded."""
    check_training_device(schedule.device)
    if (out / "config.json").exists() and not (out / CHECKPOINT).exists():
        raise OptionError(f"{out} already holds a model: choose another folder")


@without_denormals()
def tune(
    tuner: Tuner[T], examples: Sequence[T], schedule: Schedule, out: Path, settings: str, fresh: Sequence[str] = ()
) -> list[Figures]:
    """Each validation's figures; the first is the untuned model's.

    A run resumes only with the same `settings`. The parameters named in `fresh` learn ten times as fast.
    """
    model, size = tuner.model.to(schedule.device), schedule.batch * schedule.accumulate
    trained = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    groups = [
        {"params": [w for name, w in trained.items() if (name in fresh) == new], "lr": schedule.learning_rate * 10**new}
        for new in (False, True)
    ]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    total = schedule.epochs * math.ceil(len(examples) / size)
    rates = transformers.get_cosine_schedule_with_warmup(optimiser, total // 10, total)
    identity = hashlib.sha256(repr((settings, asdict(schedule) | {"device": None})).encode()).hexdigest()
    out.mkdir(parents=True, exist_ok=True)

    def validated(step: int) -> Figures:
        model.eval()
        with torch.no_grad():
            figures = {"step": step} | {name: round(value, 4) for name, value in tuner.validate().items()}
        log.info("of %d steps: %s", total, figures)
        return figures

    def checkpoint(step: int) -> None:
        state = {"identity": identity, "step": step, "history": history, "weights": trained}
        torch.save(state | {"optimiser": optimiser.state_dict(), "rates": rates.state_dict()}, out / PARTIAL)
        (out / PARTIAL).replace(out / CHECKPOINT)

    if (out / CHECKPOINT).exists():
        saved = torch.load(out / CHECKPOINT, map_location=schedule.device, weights_only=True)
        if saved.get("identity") != identity:
            raise OptionError(f"{out} holds a run with other data or settings: repeat those, or choose another folder")
        model.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        rates.load_state_dict(saved["rates"])
        done, history = saved["step"], saved["history"]
        log.info("resuming after step %d", done)
    else:
        done, history = 0, [validated(0)]
        checkpoint(0)
    shuffle, saved_at = torch.Generator().manual_seed(0), time.monotonic()
    order = (torch.randperm(len(examples), generator=shuffle).split(size) for _ in range(schedule.epochs))
    for step, chosen in enumerate((chosen for epoch in order for chosen in epoch), 1):
        if step <= done:
            continue
        transformers.set_seed(step)
        model.train()
        for batch in chosen.split(schedule.batch):
            with mixed_precision(schedule.device):
                loss = tuner.loss([examples[index] for index in batch])
            (loss * len(batch) / len(chosen)).backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimiser.step()
        rates.step()
        optimiser.zero_grad()
        if due := step % math.ceil(schedule.validate_every / size) == 0 or step == total:
            history.append(validated(step))
            if min(history[1:], key=lambda figures: figures["cost"]) is history[-1]:
                tuner.save(out)
            (out / HISTORY).write_text(json.dumps(history, indent=1) + "\n", "utf-8")
        if step < total and (due or time.monotonic() - saved_at > CHECKPOINT_EVERY_S):
            checkpoint(step)
            saved_at = time.monotonic()
    (out / CHECKPOINT).unlink()
    return list(history)


def shorten(model: Any, seconds: int) -> Any:
    """Make a Whisper take this much audio in place of 30 s. Gives the feature extractor to save with it."""
    config, positions, count = model.config, model.model.encoder.embed_positions, seconds * SAMPLE_RATE // mel.HOP // 2
    if count > config.max_source_positions:
        raise OptionError(f"the model hears at most {config.max_source_positions / 50:g} s")
    config.max_source_positions = positions.num_embeddings = count
    positions.weight = torch.nn.Parameter(positions.weight[:count].clone(), requires_grad=False)
    return transformers.WhisperFeatureExtractor(config.num_mel_bins, chunk_length=seconds)
