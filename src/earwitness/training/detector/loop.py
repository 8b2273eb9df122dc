"""The training loop. It resumes from its last checkpoint, and runs on several processes under torchrun."""

import logging
import os
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn import functional as F

from earwitness.audio import levels
from earwitness.corpus.mixing.clip import UNKNOWN
from earwitness.corpus.mixing.mixer import Mixer
from earwitness.detect import features
from earwitness.errors import EarwitnessError
from earwitness.training import optimiser
from earwitness.training.detector.config import Config
from earwitness.training.detector.distil import Teacher

log = logging.getLogger(__name__)


@optimiser.without_denormals()
def fit(
    network: nn.Module, outputs: Sequence[str], config: Config, mixer: Mixer, checkpoint: Path, device: str = "cpu"
) -> None:
    """Teach `network` to map spectrograms to the logits of `outputs`. It is left on the CPU, ready to export."""
    rank, processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
    network.to(device).train()
    columns = [mixer.bank.column[name] for name in outputs]
    optimisers = optimiser.build(network, config.learning_rate, config.weight_decay)
    teacher = Teacher(config.teacher, outputs) if config.teacher else None
    identity = {"outputs": list(outputs), "network": asdict(config.network)}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        saved["identity"]["network"].setdefault("architecture", "resnet")
        if saved["identity"] != identity:
            raise EarwitnessError(f"{checkpoint} holds another network or other classes: choose a new output folder")
        network.load_state_dict(saved["network"])
        for each, state in zip(optimisers, saved["optimisers"], strict=True):
            each.load_state_dict(state)
        done = saved["step"]
        log.info("resuming after step %d", done)

    losses, since = [], time.monotonic()
    for step in range(done, config.steps):
        seeds = [(config.seed, step, index) for index in range(rank, config.batch, processes)]
        torch.manual_seed(hash(seeds[0]))
        frames = config.frames if step < 0.8 * config.steps else config.final_frames
        power, targets = (tensor.to(device) for tensor in _batch(mixer, seeds, frames))
        logits = network(power)
        loss = masked_loss(logits, targets[:, :, columns]) + (teacher.loss(power, logits) if teacher else 0)
        network.zero_grad()
        loss.backward()
        if processes > 1:
            _sum_gradients(network)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0 * processes)
        for each in optimisers:
            each.param_groups[0]["lr"] = config.learning_rate * optimiser.schedule(step, config.steps)
            each.step()
        losses.append(loss.item())
        if rank == 0 and ((step + 1) % config.checkpoint_every == 0 or step + 1 == config.steps):
            state = {"network": network.state_dict(), "optimisers": [each.state_dict() for each in optimisers]}
            torch.save(state | {"step": step + 1, "identity": identity}, checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            pace = (time.monotonic() - since) / len(losses)
            log.info("step %d of %d: loss %.3f, %.2f s a step", step + 1, config.steps, np.mean(losses), pace)
            losses, since = [], time.monotonic()
    network.cpu().eval()


def masked_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy per frame, without the unknown targets.

    Users count events, not frames, so a second term scores each class's peak in the example:
    it makes a short event, or a short false alarm, matter as much as a long one.
    """
    known = targets != UNKNOWN
    frames = (F.binary_cross_entropy_with_logits(logits, targets, reduction="none") * known).sum(2).mean()
    present = targets.amax(1)
    present = present * (present > UNKNOWN)
    where = known & ((targets > 0) | (present == 0).unsqueeze(1))
    weights = torch.softmax(logits.detach().masked_fill(~where, -1e4), 1)
    peaks = F.binary_cross_entropy_with_logits((weights * logits).sum(1), present, reduction="none")
    return frames + 0.25 * (peaks * where.any(1)).sum(1).mean()


def _batch(mixer: Mixer, seeds: list[tuple[int, int, int]], frames: int) -> tuple[Tensor, Tensor]:
    spectra, targets = [], []
    for seed in seeds:
        clip = mixer.example(seed, frames)
        rng = np.random.default_rng((*seed, 1))
        # In use, the reference level can come from a louder stretch just before the window.
        db = rng.uniform(-3, 5) if rng.random() < 0.85 else rng.uniform(5, 20)
        if not (clip.targets > UNKNOWN).any() and rng.random() < 0.5:
            db = rng.uniform(20, 70)
        spectra.append(features.spectrogram(clip.samples, levels.level(clip.samples) * 10 ** (db / 10)))
        targets.append(clip.targets)
    return torch.from_numpy(np.stack(spectra)), torch.from_numpy(np.stack(targets))


def _sum_gradients(network: nn.Module) -> None:
    gradients = [weight.grad for weight in network.parameters() if weight.grad is not None]
    flat = torch.cat([gradient.flatten() for gradient in gradients])
    distributed.all_reduce(flat)
    for gradient, total in zip(gradients, torch.split(flat, [g.numel() for g in gradients]), strict=True):
        gradient.copy_(total.view(gradient.shape))
