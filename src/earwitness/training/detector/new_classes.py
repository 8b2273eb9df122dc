"""Making sure that a run can learn the classes that it is meant to report."""

import logging
from collections.abc import Sequence

from earwitness.core import taxonomy
from earwitness.corpus.manifest import Row
from earwitness.corpus.mixing.mixer import Mixer
from earwitness.detect.model_folder import SoundClass
from earwitness.errors import EarwitnessError, OptionError
from earwitness.training.detector.calibrate import FEWEST_TRAINING_CLIPS, clips_by_label
from earwitness.training.detector.config import Config

NEW_SHARE = 1 / 3  # of the vocal or the background sounds that are drawn

log = logging.getLogger(__name__)


def check_enough_clips(train: Sequence[Row], config: Config) -> None:
    """Before any training: refuse a run whose extra classes, or all of whose classes, would end up off."""
    clips = clips_by_label(train)
    for label in config.extra_classes:
        if clips[label] < FEWEST_TRAINING_CLIPS:
            raise OptionError(
                f"extra_classes names {label}, which has {clips[label]} training clips: "
                f"a class needs at least {FEWEST_TRAINING_CLIPS}"
            )
    reported = {*taxonomy.CLASSES, *config.extra_classes}
    unreported = sorted(clips.keys() - reported)
    if all(clips[label] < FEWEST_TRAINING_CLIPS for label in reported):
        message = f"the model would report nothing: a class needs at least {FEWEST_TRAINING_CLIPS} training clips"
        if unreported:
            message += f", and a new one ({', '.join(unreported[:5])}) must be named in the config's extra_classes"
        raise EarwitnessError(message)
    if unreported:
        log.info("learnt but not reported, unless named in extra_classes: %s", ", ".join(unreported))
    if scarce := [
        label
        for label in taxonomy.CLASSES
        if clips[label] < FEWEST_TRAINING_CLIPS and label not in config.synthetic_classes
    ]:
        log.warning("%d classes will be off, with under %d training clips each", len(scarce), FEWEST_TRAINING_CLIPS)


def check_classes_work(classes: Sequence[SoundClass], config: Config) -> None:
    """After calibration."""
    if not any(entry.thresholds for entry in classes):
        raise EarwitnessError(
            "no class works on the held-out clips, so no model was written: train with more steps or more clips"
        )
    for entry in classes:
        if entry.name in config.extra_classes and not entry.thresholds:
            log.warning("%s is off: it %s", entry.name, entry.note)


def favour_new_classes(mixer: Mixer, config: Config) -> None:
    """Draw the extra classes often. They start from nothing, and have few clips beside the others."""
    for odds in (mixer.speaker_odds, mixer.background_odds):
        new = [label for label in odds if label in config.extra_classes]
        others = sum(weight for label, weight in odds.items() if label not in new)
        for label in new:
            odds[label] = max(odds[label], others * NEW_SHARE / (1 - NEW_SHARE) / len(new))
