"""The whole of training a detector: manifest, mixer, loop, export, thresholds."""

import hashlib
import logging
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch
from torch import distributed

from earwitness.audio.levels import FRAME_S
from earwitness.core import taxonomy
from earwitness.corpus.manifest import Row, read_manifest
from earwitness.corpus.mixing.bank import Bank, output_names
from earwitness.corpus.mixing.mixer import Mixer
from earwitness.detect.model_folder import BURST, CONFIG, NETWORK, REFEREE, ModelConfig
from earwitness.detect.referee import SPAN
from earwitness.detect.scorer import Scorer
from earwitness.errors import EarwitnessError, OptionError
from earwitness.runtime.session import thread_count
from earwitness.training.common import check_training_device
from earwitness.training.detector.article import ArticleNetwork
from earwitness.training.detector.calibrate import FEWEST_HELD_OUT_CLIPS, calibrate
from earwitness.training.detector.config import Config
from earwitness.training.detector.export import export, export_referee
from earwitness.training.detector.loop import fit
from earwitness.training.detector.network import Network
from earwitness.training.detector.referee import RefereeNetwork
from earwitness.training.detector.trial import Trial, f_score, mixtures, plain_speech
from earwitness.training.detector.weights import save_weights, start_from

CHECKPOINT, REFEREE_CHECKPOINT = "checkpoint.pt", "referee.pt"

log = logging.getLogger(__name__)


def train_detector(manifests: Sequence[Path], out: Path, config_file: Path | None = None, device: str = "cpu") -> None:
    """Leave a model folder in `out`, beside the checkpoints and the decoded audio."""
    config = Config.read(config_file) if config_file else Config()
    check_training_device(device)
    if not (out / CHECKPOINT).exists() and any((out / name).exists() for name in (NETWORK, CONFIG)):
        raise OptionError(f"{out} holds a model but no run to resume: choose another folder")
    rows = [row for manifest in manifests for row in read_manifest(manifest)]
    train, dev = _splits(rows, config)
    log.info("reading %d training clips and %d held-out clips", len(train), len(dev))
    outputs = output_names(train, config.extra_classes)
    labels = list(dict.fromkeys([*taxonomy.CLASSES, *config.extra_classes]))
    if unreported := outputs[len(labels) : -2]:
        log.info("learnt but not reported, unless named in extra_classes: %s", ", ".join(unreported))
    held_out = Bank(dev, outputs, out / "cache")
    Mixer(held_out)  # a split that cannot be mixed fails now, not after the training
    mixer = Mixer(Bank(train, outputs, out / "cache"), timed_share=config.timed_share)

    torch.manual_seed(config.seed)
    network: Network | ArticleNetwork = Network(config.network, len(outputs))
    if config.network.architecture == "article":
        network = ArticleNetwork(len(outputs), config.network.dropout)
    if config.network.start_from and not (out / CHECKPOINT).exists():
        start_from(network, outputs, config.network.start_from)
    vocal = [*filter(taxonomy.is_vocal_class, outputs), BURST, taxonomy.SPEECH]
    referee = RefereeNetwork(len(vocal), config.network.dropout) if config.referee_steps else None
    with _processes(device):
        fit(network, outputs, config, mixer, out / CHECKPOINT, device)
        if referee:
            log.info("training the referee")
            own = replace(config, steps=config.referee_steps, frames=SPAN, final_frames=SPAN)
            own = replace(own, seed=config.seed + 1, teacher="")
            fit(referee, vocal, own, mixer, out / REFEREE_CHECKPOINT, device)
    if int(os.environ.get("RANK", 0)):
        return

    log.info("exporting, and choosing thresholds")
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        folder, reported = Path(scratch), [*labels, BURST, taxonomy.SPEECH]
        save_weights(network, outputs, folder)
        export(network, reported, mixer, folder / NETWORK)
        if referee:
            export_referee(referee, vocal, reported, folder / REFEREE)
        scorer = Scorer(folder, thread_count(None))
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.onnx")))).hexdigest()
        classes = calibrate(scorer, labels, held_out, train, config.calibration_mixtures)
        model = ModelConfig(f"{config.name}-{digest[:8]}", config.licence, classes)
        model.write(folder)
        (out / REFEREE).unlink(missing_ok=True)
        for path in sorted(folder.iterdir(), key=lambda path: path.name == CONFIG):
            path.replace(out / path.name)
    if unseen := [row for row in rows if row.source in config.without_sources]:
        speech = [row for row in dev if row.kind == "speech"] * all(row.kind != "speech" for row in unseen)
        _score_unseen(scorer, model, Bank([*unseen, *speech], outputs, out / "cache"), config.calibration_mixtures // 4)
    log.info("done: see `earwitness classes --model %s`", out)


def _splits(rows: Sequence[Row], config: Config) -> tuple[list[Row], list[Row]]:
    if unknown := set(config.without_sources) - {row.source for row in rows}:
        raise OptionError(f"without_sources names {', '.join(sorted(unknown))}, which no clip comes from")
    kept = [row for row in rows if row.source not in config.without_sources]
    train, dev = ([row for row in kept if row.split == split] for split in ("train", "dev"))
    for split, part in (("train", train), ("dev", dev)):
        if not any(row.kind == "speech" for row in part):
            raise EarwitnessError(f"the {split} split has no clip of kind 'speech' to mix the sounds into")
    if unknown := set(config.extra_classes) - set(output_names(train)[:-2]):
        raise OptionError(f"extra_classes names {', '.join(sorted(unknown))}, which no training clip has")
    return train, dev


@contextmanager
def _processes(device: str) -> Iterator[None]:
    """Join the other processes that torchrun started, if any."""
    if device == "cuda":
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
    several = int(os.environ.get("WORLD_SIZE", 1)) > 1
    if several:
        distributed.init_process_group("gloo" if device == "cpu" else "nccl")
    yield
    if several:
        distributed.destroy_process_group()


def _score_unseen(scorer: Scorer, model: ModelConfig, bank: Bank, count: int) -> None:
    labels, thresholds = [entry.name for entry in model.classes], model.thresholds("balanced")
    if scored := [label for label in thresholds if len(bank.classes.get(label, ())) >= FEWEST_HELD_OUT_CLIPS]:
        f1 = f_score(Trial.run(scorer, mixtures(bank, range(count)), labels).count(thresholds), 1.0)
        for label in scored:
            at = labels.index(label)
            log.info("%s: F1 %.2f on the left-out sources, %s on dev", label, f1[at], model.classes[at].f1)
    speech = plain_speech(bank)
    tags = {label: threshold for label, threshold in thresholds.items() if label not in taxonomy.IN_ANY_SPEECH}
    wrong, minutes = Trial.run(scorer, speech, labels).count(tags)[3].sum(), sum(map(len, speech)) * FRAME_S / 60
    log.info("%.2f false tags a minute on %.0f minutes of plain speech", wrong / minutes, minutes)
