"""The whole of training a speaker model."""

import logging
from collections.abc import Sequence
from pathlib import Path

import torch

from earwitness.corpus.manifest import read_manifests
from earwitness.training.common import check_training_device
from earwitness.training.optimiser import without_denormals
from earwitness.training.run_folder import CACHE, CHECKPOINT, RunFolder, data_digest
from earwitness.training.speakers.crops import Crops
from earwitness.training.speakers.export import export
from earwitness.training.speakers.fit import fit
from earwitness.training.speakers.network import SpeakerNetwork

log = logging.getLogger(__name__)


def train_speakers(
    manifests: Sequence[Path],
    out: Path,
    *,
    steps: int = 1500,
    licence: str = "unspecified",
    device: str = "cpu",
) -> None:
    """Leave a folder that `--speaker-model` loads in `out`."""
    check_training_device(device)
    torch.manual_seed(0)
    network = SpeakerNetwork()
    settings = {"steps": steps, "licence": licence}
    rows = read_manifests(manifests)
    folder = RunFolder(out, "speakers", settings, data_digest((row.audio, row.annotation()) for row in rows))
    with folder.claimed():
        if folder.is_done():
            return
        train, dev = (Crops([row for row in rows if row.split == split], out / CACHE) for split in ("train", "dev"))
        log.info("%d speakers to train on, and %d held out", train.speakers, dev.speakers)
        with without_denormals():
            fit(network, train, dev, steps, out / CHECKPOINT, device)
        with folder.publishing() as scratch:
            export(network, scratch, licence)
        folder.finish()
