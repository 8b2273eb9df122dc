"""Fitting the speaker network, with an angular prototypical loss. It resumes from its last checkpoint."""

import logging
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from earwitness.training.common import load_checkpoint, save_checkpoint
from earwitness.training.optimiser import build, schedule
from earwitness.training.speakers.crops import Crops
from earwitness.training.speakers.network import SpeakerNetwork

SPEAKERS = 48  # in a batch
SCALE, MARGIN = 20.0, 0.1
LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.05
SAVE_EVERY = 100

log = logging.getLogger(__name__)


def fit(network: SpeakerNetwork, train: Crops, dev: Crops, steps: int, checkpoint: Path, device: str) -> None:
    network.to(device)
    optimisers = build(network, LEARNING_RATE, WEIGHT_DECAY)
    done = 0
    if state := load_checkpoint(checkpoint, device):
        network.load_state_dict(state["network"])
        for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        done = state["step"]
    for step in range(done + 1, steps + 1):
        power = torch.from_numpy(train.batch(step, SPEAKERS)).flatten(0, 1).to(device)
        loss = _loss(*network.train()(power).chunk(2))
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * schedule(step - 1, steps)
            optimiser.step()
        if step % SAVE_EVERY == 0 or step == steps:
            states = [optimiser.state_dict() for optimiser in optimisers]
            save_checkpoint(checkpoint, step, {"network": network.state_dict(), "optimisers": states})
            error_rate = equal_error_rate(network, dev, device)
            log.info("step %d of %d: loss %.2f, equal error rate %.3f", step, steps, loss.item(), error_rate)


@torch.no_grad()
def equal_error_rate(network: SpeakerNetwork, crops: Crops, device: str, batches: int = 24) -> float:
    """On pairs of 1.5 s crops from one source."""
    same, different = [], []
    for seed in range(batches):
        power = torch.from_numpy(crops.batch(seed, 16, seconds=1.5, augment=seed % 2 == 1)).to(device)
        first, second = network.eval()(power.flatten(0, 1)).cpu().chunk(2)
        scores, is_same = (first @ second.T).numpy(), np.eye(len(first), dtype=bool)
        same += scores[is_same].tolist()
        different += scores[~is_same].tolist()
    thresholds = np.sort(same)
    missed = np.arange(len(same)) / len(same)
    false = (np.array(different)[:, None] >= thresholds).sum(axis=0) / max(1, len(different))
    return float(np.maximum(missed, false).min())


def _loss(first: Tensor, second: Tensor) -> Tensor:
    speakers = torch.arange(len(first), device=first.device)
    logits = SCALE * (first @ second.T - MARGIN * torch.eye(len(first), device=first.device))
    return (nn.functional.cross_entropy(logits, speakers) + nn.functional.cross_entropy(logits.T, speakers)) / 2
