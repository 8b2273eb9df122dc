"""The whole of `earwitness train`: manifest, mixer, loop, export, thresholds."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Sequence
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
from earwitness.training.weights import WEIGHTS, save_weights

log = logging.getLogger(__name__)


def train_detector(manifests: Sequence[Path], out: Path, config_file: Path | None = None, device: str = "cpu") -> None:
    """Leave a model folder in `out`, beside the checkpoint and the decoded audio."""
    config = Config.read(config_file) if config_file else Config()
    if device not in ("cpu", "cuda") or (device == "cuda" and not torch.cuda.is_available()):
        raise OptionError(f"device {device!r} is not available: use cpu, or cuda with a CUDA build of PyTorch")
    if device == "cuda":
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    checkpoint = out / "checkpoint.pt"
    if not checkpoint.exists() and any((out / name).exists() for name in (NETWORK, CONFIG)):
        raise OptionError(f"{out} holds a model but no run to resume: choose another folder")
    rows = [row for manifest in manifests for row in read_manifest(manifest)]
    train, dev = ([row for row in rows if row.split == split] for split in ("train", "dev"))
    for split, part in (("train", train), ("dev", dev)):
        if not any(row.kind == "speech" for row in part):
            raise EarwitnessError(f"the {split} split has no clip of kind 'speech' to mix the sounds into")
    if unknown := set(config.extra_classes) - set(output_names(train)[:-2]):
        raise OptionError(f"extra_classes names {', '.join(sorted(unknown))}, which no training clip has")

    log.info("reading %d training clips and %d held-out clips", len(train), len(dev))
    outputs = output_names(train, config.extra_classes)
    labels = list(dict.fromkeys([*taxonomy.CLASSES, *config.extra_classes]))
    if unreported := outputs[len(labels) : -2]:
        log.info("learnt but not reported, unless named in extra_classes: %s", ", ".join(unreported))
    held_out = Mixer(Bank(dev, outputs, out / "cache"), augment=False)
    mixer = Mixer(Bank(train, outputs, out / "cache"), timed_share=config.timed_share)
    network = fit(config, mixer, checkpoint, device)
    if int(os.environ.get("RANK", 0)):
        return

    log.info("exporting, and choosing thresholds")
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        folder = Path(scratch)
        save_weights(network, outputs, folder)
        export(network, [*labels, taxonomy.SPEECH], mixer, folder / NETWORK)
        scorer = Scorer(folder / NETWORK, thread_count(None))
        classes = calibrate(scorer, labels, held_out, train, config.calibration_mixtures)
        digest = hashlib.sha256((folder / NETWORK).read_bytes()).hexdigest()[:8]
        ModelConfig(f"{config.name}-{digest}", config.licence, classes).write(folder)
        for name in (WEIGHTS, NETWORK, CONFIG):
            (folder / name).replace(out / name)
    log.info("done: see `earwitness classes --model %s`", out)
