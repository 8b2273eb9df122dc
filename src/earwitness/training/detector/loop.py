"""The training loop. It resumes from its last checkpoint, and runs on several processes under torchrun."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn import functional as F
from torch.nn.parallel import DistributedDataParallel
from torch.optim import Optimizer

from earwitness.corpus.mixing.clip import UNKNOWN
from earwitness.corpus.mixing.mixer import Mixer
from earwitness.training import optimiser
from earwitness.training.common import load_checkpoint, save_checkpoint
from earwitness.training.detector.batches import Batches
from earwitness.training.detector.config import Config
from earwitness.training.detector.referee import RefereeNetwork

log = logging.getLogger(__name__)


@optimiser.without_denormals()
def fit(
    network: nn.Module, outputs: Sequence[str], config: Config, mixer: Mixer, checkpoint: Path, device: str = "cpu"
) -> None:
    """Teach `network` to map spectrograms to the logits of `outputs`. It is left on the CPU, ready to export."""
    network.to(device).train()
    optimisers = optimiser.build(network, config.learning_rate, config.weight_decay)
    done = _resume(checkpoint, network, optimisers, device)

    learner = network
    share = range(config.batch)
    if distributed.is_initialized():
        learner = DistributedDataParallel(network)
        share = share[distributed.get_rank() :: distributed.get_world_size()]
    encode = network.encode if isinstance(network, RefereeNetwork) else None
    batches = Batches(mixer, outputs, config, share, encode).from_step(done, device)

    losses = []
    since = time.monotonic()
    for step, batch in enumerate(batches, done):
        torch.manual_seed(hash((config.seed, step, share.start)))
        inputs, targets, taught = (tensor.to(device, non_blocking=True) for tensor in batch)
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            logits = learner(inputs).float()
        loss = masked_loss(logits, targets)
        if config.teacher:
            loss = loss + taught_loss(logits, taught)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
        for each in optimisers:
            each.param_groups[0]["lr"] = config.learning_rate * optimiser.schedule(step, config.steps)
            each.step()
        losses.append(loss.item())
        done = step + 1
        if share.start == 0 and (done % config.checkpoint_every == 0 or done == config.steps):
            state = {"network": network.state_dict(), "optimisers": [each.state_dict() for each in optimisers]}
            save_checkpoint(checkpoint, done, state)
            pace = (time.monotonic() - since) / len(losses)
            log.info("step %d of %d: loss %.3f, %.2f s a step", done, config.steps, np.mean(losses), pace)
            losses = []
            since = time.monotonic()
    network.cpu().eval()


def masked_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy per frame, without the unknown targets.

    Users count events, not frames, so a second term scores each class's peak in the example:
    it makes a short event, or a short false alarm, matter as much as a long one.
    """
    known = targets != UNKNOWN
    frames = _summed_over_classes(logits, targets, known)
    highest = targets.amax(1)
    present = highest.masked_fill(highest <= UNKNOWN, 0)
    candidates = known & ((targets > 0) | (present == 0).unsqueeze(1))
    weights = torch.softmax(logits.detach().masked_fill(~candidates, -1e4), 1)
    peaks = _summed_over_classes((weights * logits).sum(1), present, candidates.any(1))
    return frames + 0.25 * peaks


def taught_loss(logits: Tensor, taught: Tensor) -> Tensor:
    """Cross-entropy against a teacher's probabilities, for the outputs that it knows."""
    return _summed_over_classes(logits, taught, taught != UNKNOWN)


def _summed_over_classes(logits: Tensor, targets: Tensor, counted: Tensor) -> Tensor:
    losses = F.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return losses.masked_fill(~counted, 0).sum(-1).mean()


def _resume(path: Path, network: nn.Module, optimisers: Sequence[Optimizer], device: str) -> int:
    """The number of steps that are done."""
    saved = load_checkpoint(path, device)
    if saved is None:
        return 0
    network.load_state_dict(saved["network"])
    for each, state in zip(optimisers, saved["optimisers"], strict=True):
        each.load_state_dict(state)
    return int(saved["step"])
