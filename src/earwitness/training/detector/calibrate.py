"""Choosing each class's thresholds by cross-validation on held-out clips, and which classes are off."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from earwitness.core import taxonomy
from earwitness.core.records import Flags
from earwitness.corpus.manifest import Row
from earwitness.corpus.mixing.bank import Bank
from earwitness.detect.events import Kind, shifted
from earwitness.detect.model_folder import SoundClass
from earwitness.detect.scorer import Scorer
from earwitness.training.detector.confidence import fit_offsets
from earwitness.training.detector.config import Config
from earwitness.training.detector.hit_counts import TRUE, WRONG, Counts, ScoredClips, f_score, mixtures, plain_speech

FOLDS = 4
GRID = np.arange(4, 40) / 40
RECALL_WEIGHT = {"sensitive": 2.0, "balanced": 0.85, "precise": 0.2}  # the beta of each profile's F-score
# A sound inside real speech, or from a new source, scores lower than the held-out splices that set the thresholds.
# So they are capped. The breaths that are measured in real speech count as background here.
HIGHEST_FOR_VOCAL = {"sensitive": 0.35, "balanced": 0.35, "precise": 0.975}
HIGHEST_WITHOUT_REFEREE = {"sensitive": 0.35, "balanced": 0.5, "precise": 0.975}  # which lowers false vocal peaks
HIGHEST_FOR_BACKGROUND = {"sensitive": 0.5, "balanced": 0.65, "precise": 0.975}
# The mixtures hold every class equally often. These are rare in recordings of speech, and breath, rumble and music
# resemble them, so their thresholds have a floor.
RARE = ("phone_ring", "snore", "thunder", "whisper")
LOWEST_FOR_RARE = {"sensitive": 0.45, "balanced": 0.65, "precise": 0.8}
# The breaths that are measured are those that a rule finds, so fainter false ones cost nothing there.
LOWEST_FOR_BREATH = {"sensitive": 0.225, "balanced": 0.5, "precise": 0.8}
FEWEST_TRAINING_CLIPS = 10
FEWEST_HELD_OUT_CLIPS = 4
LOWEST_F1 = 0.15
PLAIN_SPEECH_WEIGHT = 2  # real recordings are mostly plain speech, so a false tag there counts this many times
SHRINKAGE = 0.7  # how much the mean curve of a class's kind counts beside its own, which rests on few clips
SMOOTHING = (1, 2, 3, 2, 1)  # over neighbouring thresholds


def calibrate(
    scorer: Scorer, labels: Sequence[str], dev: Bank, train: Sequence[Row], config: Config
) -> list[SoundClass]:
    """`labels` are the scorer's classes, and the first columns of `dev`."""
    kinds: dict[str, Kind] = {label: "vocal" if label in dev.vocal else "background" for label in labels}
    folds = dev.folds(FOLDS)
    mixed = []
    for index, fold in enumerate(folds):
        seeds = range(index, max(FOLDS, config.calibration_mixtures), len(folds))
        mixed.append(ScoredClips.score(scorer, mixtures(fold, seeds), kinds))
    plain = ScoredClips.score(scorer, plain_speech(dev), kinds)
    measured = np.array([is_measurable(label, dev) for label in labels])
    fold_counts = np.array([_sweep(scored) for scored in mixed])
    vocal_cap = HIGHEST_FOR_VOCAL if config.referee_steps else HIGHEST_WITHOUT_REFEREE
    thresholds, f1 = cross_validate(fold_counts, _sweep(plain)[WRONG], labels, measured, dev.vocal, vocal_cap)
    offsets = fit_offsets([*mixed, plain], [label for label in labels if is_measurable(label, dev)])

    clips = clips_by_label(train)
    doubted = clips_by_label(row for row in train if not row.reliable)
    classes = []
    for column, label in enumerate(labels):
        offset = offsets[kinds[label]]
        on_scale = {profile: round(shifted(peak, offset), 2) for profile, peak in thresholds[column].items()}
        held_out_f1 = round(float(f1[column]), 2) if measured[column] else None
        entry = SoundClass(label, on_scale, clips[label], held_out_f1, kind=kinds[label], offset=offset)
        classes.append(_verdict(entry, doubted[label], label in config.synthetic_classes))
    return classes


def clips_by_label(rows: Iterable[Row]) -> Counter[str]:
    return Counter(label for row in rows if row.kind in ("event", "strong") for label in row.labels)


def is_measurable(label: str, bank: Bank) -> bool:
    return len(bank.classes.get(label, ())) >= FEWEST_HELD_OUT_CLIPS


def cross_validate(
    folds: Counts,
    false_tags: Counts,
    labels: Sequence[str],
    measured: Flags,
    vocal: Collection[str],
    vocal_cap: Mapping[str, float] = HIGHEST_FOR_VOCAL,
) -> tuple[list[dict[str, float]], Counts]:
    """From (folds, 4, thresholds, classes) counts: the mean of the thresholds chosen without each fold, and the F1
    of the `balanced` ones on the folds that they had not seen."""
    highest = np.searchsorted(GRID, [_highest_thresholds(label, vocal, vocal_cap) for label in labels]).T
    lowest = np.searchsorted(GRID, [_lowest_thresholds(label) for label in labels]).T
    is_vocal = np.array([label in vocal for label in labels])
    balanced = list(RECALL_WEIGHT).index("balanced")
    choices = []
    unseen = np.zeros((4, len(labels)))
    for fold in folds:
        rest = folds.sum(axis=0)
        if len(folds) > 1:
            rest -= fold
        rest[WRONG] += PLAIN_SPEECH_WEIGHT * false_tags
        occurring = rest[TRUE, 0] > 0
        best = [_choose(rest, is_vocal, measured & occurring, beta) for beta in RECALL_WEIGHT.values()]
        rising = np.maximum.accumulate(best)  # from profile to profile
        choice = np.maximum(np.minimum(rising, highest), lowest)
        choices.append(choice)
        unseen += fold[:, choice[balanced], range(len(labels))]
    means = GRID[np.array(choices)].mean(axis=0).round(2)
    return [dict(zip(RECALL_WEIGHT, column, strict=True)) for column in means.T.tolist()], f_score(unseen, 1.0)


def _sweep(scored: ScoredClips) -> Counts:
    """The counts at each threshold of GRID, as (4, thresholds, classes)."""
    return np.stack([scored.count(dict.fromkeys(scored.kinds, float(threshold))) for threshold in GRID], axis=1)


def _highest_thresholds(label: str, vocal: Collection[str], vocal_cap: Mapping[str, float]) -> list[float]:
    highest: Mapping[str, float] = HIGHEST_FOR_BACKGROUND
    if label in vocal and label not in taxonomy.IN_ANY_SPEECH:
        highest = vocal_cap
    return [highest[profile] for profile in RECALL_WEIGHT]


def _lowest_thresholds(label: str) -> list[float]:
    lowest = dict.fromkeys(RECALL_WEIGHT, 0.0)
    if label in RARE:
        lowest = LOWEST_FOR_RARE
    elif label == "breath":
        lowest = LOWEST_FOR_BREATH
    return [lowest[profile] for profile in RECALL_WEIGHT]


def _choose(counts: Counts, is_vocal: Flags, measured: Flags, beta: float) -> NDArray[np.int64]:
    """Each class's best place in GRID."""
    curves = f_score(counts, beta)
    best = np.full(len(is_vocal), len(GRID) // 2)
    for column in range(len(is_vocal)):
        peers = measured & (is_vocal == is_vocal[column])
        if not peers.any():
            continue
        if measured[column]:
            curve = curves[:, column]
        else:  # it is taken to find what its peers do, but its false tags are its own
            typical = counts[:, :, peers].mean(axis=2)
            typical[WRONG] += counts[WRONG, :, column]
            curve = f_score(typical, beta)
        blended = curve + SHRINKAGE * curves[:, peers].mean(axis=1)
        padded = np.pad(blended, len(SMOOTHING) // 2, mode="edge")
        best[column] = np.convolve(padded, SMOOTHING, "valid").argmax()
    return best


def _verdict(entry: SoundClass, doubted: int, synthetic: bool) -> SoundClass:
    """The class with its note, and without thresholds if it is off."""
    if entry.clips < FEWEST_TRAINING_CLIPS and not synthetic:
        return replace(entry, thresholds={}, f1=None, note="too few recordings to train on")
    if entry.f1 is not None and entry.f1 < LOWEST_F1:
        return replace(entry, thresholds={}, note="does not work on held-out recordings")
    notes = []
    if synthetic:
        notes.append("learnt mostly from synthetic sound")
    if entry.f1 is None:
        notes.append("too few held-out recordings to measure")
    if 2 * doubted > entry.clips:
        notes.append("most labels uncertain")
    return replace(entry, note="; ".join(notes))
