"""The whole of `earwitness train`: manifest, mixer, loop, export, thresholds."""

import hashlib
import logging
import os
import tempfile
from pathlib import Path

import torch

from earwitness import taxonomy
from earwitness.detect.model_folder import CONFIG, NETWORK, ModelConfig
from earwitness.detect.scorer import Scorer
from earwitness.errors import EarwitnessError, OptionError
from earwitness.runtime import thread_count
from earwitness.training.bank import Bank, output_names
from earwitness.training.calibrate import calibrate
from earwitness.training.config import Config
from earwitness.training.export import export
from earwitness.training.loop import fit
from earwitness.training.manifest import read_manifest
from earwitness.training.mixer import Mixer

log = logging.getLogger(__name__)


def train_detector(manifest: Path, out: Path, config_file: Path | None = None, device: str = "cpu") -> None:
    """Leave a model folder in `out`, beside the checkpoint and the decoded audio."""
    config = Config.read(config_file) if config_file else Config()
    if device not in ("cpu", "cuda") or (device == "cuda" and not torch.cuda.is_available()):
        raise OptionError(f"device {device!r} is not available: use cpu, or cuda with a CUDA build of PyTorch")
    if device == "cuda":
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    checkpoint = out / "checkpoint.pt"
    if not checkpoint.exists() and any((out / name).exists() for name in (NETWORK, CONFIG)):
        raise OptionError(f"{out} holds a model but no run to resume: choose another folder")
    rows = read_manifest(manifest)
    train, dev = ([row for row in rows if row.split == split] for split in ("train", "dev"))
    for split, part in (("train", train), ("dev", dev)):
        if not {"speech", "event"} <= {row.kind for row in part}:
            raise EarwitnessError(f"{manifest}: the {split} split needs clips of kind 'speech' and of kind 'event'")

    log.info("reading %d training clips and %d held-out clips", len(train), len(dev))
    outputs = output_names(train)
    mixer, held_out = Mixer(Bank(train, outputs, out / "cache")), Bank(dev, outputs, out / "cache")
    network = fit(config, mixer, checkpoint, device)
    if int(os.environ.get("RANK", 0)):
        return

    log.info("exporting, and choosing thresholds")
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        folder = Path(scratch)
        export(network, [*taxonomy.CLASSES, taxonomy.SPEECH], mixer, folder / NETWORK)
        scorer = Scorer(folder / NETWORK, thread_count(None))
        classes = calibrate(scorer, taxonomy.CLASSES, held_out, train, config.calibration_mixtures)
        digest = hashlib.sha256((folder / NETWORK).read_bytes()).hexdigest()[:8]
        ModelConfig(f"{config.name}-{digest}", config.licence, classes).write(folder)
        for name in (NETWORK, CONFIG):
            (folder / name).replace(out / name)
    log.info("done: see `earwitness classes --model %s`", out)
