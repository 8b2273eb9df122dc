"""The whole of training a detector: manifest, mixer, loop, export, thresholds."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import torch
from msgspec.structs import replace

from earwitness.audio.levels import FRAME_S
from earwitness.core import taxonomy
from earwitness.corpus.manifest import Row, read_manifests
from earwitness.corpus.mixing.bank import Bank, output_names
from earwitness.corpus.mixing.mixer import Mixer
from earwitness.detect.events import shifted
from earwitness.detect.model_folder import BURST, NETWORK, REFEREE, ModelConfig
from earwitness.detect.referee import SPAN
from earwitness.detect.scorer import Scorer
from earwitness.errors import EarwitnessError, OptionError
from earwitness.runtime.session import thread_count
from earwitness.training.common import check_training_device, on_first_process, process_group, rank, world_size
from earwitness.training.detector.article import ArticleNetwork
from earwitness.training.detector.calibrate import calibrate, is_measurable
from earwitness.training.detector.config import Config
from earwitness.training.detector.export import export, export_referee
from earwitness.training.detector.hit_counts import WRONG, ScoredClips, f_score, mixtures, plain_speech
from earwitness.training.detector.loop import fit
from earwitness.training.detector.network import Network
from earwitness.training.detector.new_classes import check_classes_work, check_enough_clips, favour_new_classes
from earwitness.training.detector.referee import RefereeNetwork
from earwitness.training.detector.weights import save_weights, start_from
from earwitness.training.run_folder import CACHE, CHECKPOINT, REFEREE_CHECKPOINT, RunFolder, rows_digest

log = logging.getLogger(__name__)


def train_detector(manifests: Sequence[Path], out: Path, config_file: Path | None = None, device: str = "cpu") -> None:
    """Leave a model folder in `out`, beside the checkpoints and the decoded audio."""
    config = Config.read(config_file) if config_file else Config()
    check_training_device(device)
    if config.batch < world_size():
        raise OptionError(f"a batch of {config.batch} cannot be shared among {world_size()} processes")
    train, dev, left_out = _split(read_manifests(manifests), config)
    check_enough_clips(train, config)
    folder = RunFolder(out, "detector", config.defining_settings(), rows_digest([*train, *dev]))

    with ExitStack() as until_the_end:
        with process_group(device):
            on_first_process(lambda: until_the_end.enter_context(folder.claimed()))
            if on_first_process(folder.is_done):
                return
            training = DetectorTraining(config, train, dev, out)
            training.fit(device)
        if rank() > 0:
            return
        with folder.publishing() as scratch:
            training.write_model(scratch)
        folder.finish()
        if left_out:
            training.report_on(left_out)
    log.info("done: see `earwitness classes --model %s`", out)


class DetectorTraining:
    """The data and the networks of one run. Its checkpoints and decoded audio are in `out`."""

    def __init__(self, config: Config, train: Sequence[Row], dev: Sequence[Row], out: Path) -> None:
        log.info("reading %d training clips and %d held-out clips", len(train), len(dev))
        self._config = config
        self._train = train
        self._dev = dev
        self._out = out
        self._labels = list(dict.fromkeys([*taxonomy.CLASSES, *config.extra_classes]))
        self._outputs = output_names(train, config.extra_classes)

        self._held_out = self._bank(dev)
        Mixer(self._held_out)  # a split that cannot be mixed fails now, not after the training
        self._mixer = Mixer(self._bank(train), timed_share=config.timed_share)
        favour_new_classes(self._mixer, config)
        vocal = [name for name in self._outputs if name in self._held_out.vocal]
        self._referee_outputs = [*vocal, BURST, taxonomy.SPEECH]

        torch.manual_seed(config.seed)
        self._network = self._new_network()
        self._referee = None
        if config.referee_steps:
            self._referee = RefereeNetwork(len(self._referee_outputs), config.network.dropout)

    def fit(self, device: str) -> None:
        config = self._config
        fit(self._network, self._outputs, config, self._mixer, self._out / CHECKPOINT, device)
        if self._referee:
            log.info("training the referee")
            config = replace(
                config, steps=config.referee_steps, frames=SPAN, final_frames=SPAN, seed=config.seed + 1, teacher=""
            )
            fit(self._referee, self._referee_outputs, config, self._mixer, self._out / REFEREE_CHECKPOINT, device)

    def write_model(self, folder: Path) -> None:
        log.info("exporting, and choosing thresholds")
        config = self._config
        reported = [*self._labels, BURST, taxonomy.SPEECH]
        save_weights(self._network, self._outputs, folder)
        export(self._network, reported, self._mixer, folder / NETWORK)
        if self._referee:
            export_referee(self._referee, self._referee_outputs, reported, folder / REFEREE)
        scorer = Scorer(folder, thread_count(None))
        classes = calibrate(scorer, self._labels, self._held_out, self._train, config)
        check_classes_work(classes, config)
        networks = b"".join(path.read_bytes() for path in sorted(folder.glob("*.onnx")))
        name = f"{config.name}-{hashlib.sha256(networks).hexdigest()[:8]}"
        ModelConfig(name, config.licence, classes).write(folder)

    def report_on(self, left_out: Sequence[Row]) -> None:
        """Log how the finished model does on the sources that it has not seen."""
        rows = list(left_out)
        if not any(row.kind == "speech" for row in rows):
            rows += [row for row in self._dev if row.kind == "speech"]
        bank = self._bank(rows)
        scorer = Scorer(self._out, thread_count(None))
        model = ModelConfig.read(self._out)
        offsets = model.offsets
        thresholds = {label: shifted(prob, -offsets[label]) for label, prob in model.thresholds("balanced").items()}

        if measurable := [label for label in thresholds if is_measurable(label, bank)]:
            mixed = mixtures(bank, range(max(1, self._config.calibration_mixtures // 4)))
            f1 = f_score(ScoredClips.score(scorer, mixed, model.kinds).count(thresholds), 1.0)
            for label in measurable:
                column = self._labels.index(label)
                log.info("%s: F1 %.2f on the left-out sources, %s on dev", label, f1[column], model.classes[column].f1)

        speech = plain_speech(bank)
        tags = {label: threshold for label, threshold in thresholds.items() if label not in taxonomy.IN_ANY_SPEECH}
        wrong = ScoredClips.score(scorer, speech, model.kinds).count(tags)[WRONG].sum()
        minutes = sum(map(len, speech)) * FRAME_S / 60
        log.info("%.2f false tags a minute on %.0f minutes of plain speech", wrong / minutes, minutes)

    def _bank(self, rows: Sequence[Row]) -> Bank:
        return Bank(rows, self._outputs, self._out / CACHE, self._config.vocal_classes)

    def _new_network(self) -> Network | ArticleNetwork:
        settings = self._config.network
        network: Network | ArticleNetwork
        if settings.architecture == "article":
            network = ArticleNetwork(len(self._outputs), settings.dropout)
        else:
            network = Network(settings, len(self._outputs))
        if settings.start_from and not (self._out / CHECKPOINT).exists():
            start_from(network, self._outputs, settings.start_from)
        return network


def _split(rows: Sequence[Row], config: Config) -> tuple[list[Row], list[Row], list[Row]]:
    """The rows of train, of dev, and of the sources that are left out."""
    if unknown := set(config.without_sources) - {row.source for row in rows}:
        raise OptionError(f"without_sources names {', '.join(sorted(unknown))}, which no clip comes from")
    left_out = [row for row in rows if row.source in config.without_sources]
    kept = [row for row in rows if row.source not in config.without_sources]
    train = [row for row in kept if row.split == "train"]
    dev = [row for row in kept if row.split == "dev"]
    for name, split in (("train", train), ("dev", dev)):
        if not any(row.kind == "speech" for row in split):
            raise EarwitnessError(f"the {name} split has no clip of kind 'speech' to mix the sounds into")
    return train, dev, left_out
