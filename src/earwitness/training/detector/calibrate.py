"""Choosing each class's thresholds by cross-validation on held-out clips, and which classes are off."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from earwitness.core import taxonomy
from earwitness.corpus.manifest import Row
from earwitness.corpus.mixing.bank import Bank
from earwitness.detect.model_folder import SoundClass
from earwitness.detect.scorer import Scorer
from earwitness.training.detector.trial import Counts, Trial, f_score, mixtures, plain_speech

FOLDS = 4
GRID = np.arange(4, 40) / 40
RECALL_WEIGHT = {"sensitive": 2.0, "balanced": 0.85, "precise": 0.2}  # the beta of each profile's F-score
# A sound inside real speech, or from a new source, scores lower than the held-out splices that set the thresholds.
# So they are capped: (for the speaker's sounds, for background and the breaths that are measured in real speech).
HIGHEST = {"sensitive": (0.35, 0.5), "balanced": (0.35, 0.65), "precise": (0.975, 0.975)}
FEWEST_TRAINING_CLIPS, FEWEST_HELD_OUT_CLIPS, LOWEST_F1 = 10, 4, 0.15
PLAIN_SPEECH_WEIGHT = 2  # real recordings are mostly plain speech, so a false tag there counts this many times
SHRINKAGE = 0.7  # how much the mean curve of a class's kind counts beside its own, which rests on few clips


def calibrate(scorer: Scorer, labels: Sequence[str], dev: Bank, train: Sequence[Row], count: int) -> list[SoundClass]:
    """`labels` are the scorer's classes, and the first columns of `dev`, from which `count` mixtures are made."""
    folds, levels = dev.folds(FOLDS), [dict.fromkeys(labels, float(threshold)) for threshold in GRID]
    trials = [
        Trial.run(scorer, mixtures(fold, range(i, max(FOLDS, count), len(folds))), labels)
        for i, fold in enumerate(folds)
    ]
    trials.append(Trial.run(scorer, plain_speech(dev), labels))
    *mixed, plain = (np.stack([trial.count(level) for level in levels], axis=1) for trial in trials)
    held_out = np.array([len(dev.classes.get(label, ())) >= FEWEST_HELD_OUT_CLIPS for label in labels])
    thresholds, f1 = cross_validate(np.array(mixed), plain[3], labels, held_out)
    sounds = [row for row in train if row.kind in ("event", "strong")]
    clips = Counter(label for row in sounds for label in row.labels)
    doubted = Counter(label for row in sounds if not row.reliable for label in row.labels)
    return [
        _verdict(label, thresholds[i], clips[label], doubted[label], round(float(f1[i]), 2) if held_out[i] else None)
        for i, label in enumerate(labels)
    ]


def cross_validate(
    folds: Counts, false_tags: Counts, labels: Sequence[str], held_out: NDArray[np.bool_]
) -> tuple[list[dict[str, float]], Counts]:
    """From (folds, 4, thresholds, classes) counts: the mean of the thresholds chosen without each fold, and the F1
    of the `balanced` ones on the folds that they had not seen."""
    other = [int(not taxonomy.is_vocal_class(label) or label in taxonomy.IN_ANY_SPEECH) for label in labels]
    highest = np.searchsorted(GRID, [HIGHEST[profile] for profile in RECALL_WEIGHT])[:, other]
    choices, unseen = [], np.zeros((4, len(labels)))
    for fold in folds:
        rest = folds.sum(axis=0) - fold * (len(folds) > 1)
        rest[3] += PLAIN_SPEECH_WEIGHT * false_tags
        best = [_choose(rest, labels, held_out & (rest[0, 0] > 0), beta) for beta in RECALL_WEIGHT.values()]
        choices.append(np.minimum(np.maximum.accumulate(best), highest))
        unseen += fold[:, choices[-1][list(RECALL_WEIGHT).index("balanced")], range(len(labels))]
    means = GRID[np.array(choices)].mean(axis=0).round(2)
    return [dict(zip(RECALL_WEIGHT, column, strict=True)) for column in means.T.tolist()], f_score(unseen, 1.0)


def _choose(counts: Counts, labels: Sequence[str], measured: NDArray[np.bool_], beta: float) -> NDArray[np.int64]:
    """Each class's best place in GRID."""
    speaker = np.array([taxonomy.is_vocal_class(label) for label in labels])
    own = f_score(counts, beta)
    best = np.full(len(labels), len(GRID) // 2)
    for column in range(len(labels)):
        peers = measured & (speaker == speaker[column])
        if not peers.any():
            continue
        # With too few clips to measure, a class is taken to find what its peers do, but its false tags are its own.
        typical = counts[:, :, peers].mean(axis=2)
        typical[3] += counts[3, :, column]
        curve = own[:, column] if measured[column] else f_score(typical, beta)
        curve = curve + SHRINKAGE * own[:, peers].mean(axis=1)
        best[column] = np.convolve(np.pad(curve, 2, mode="edge"), [1, 2, 3, 2, 1], "valid").argmax()
    return best


def _verdict(label: str, thresholds: dict[str, float], clips: int, doubted: int, f1: float | None) -> SoundClass:
    if clips < FEWEST_TRAINING_CLIPS:
        return SoundClass(label, {}, clips, None, "too few recordings to train on")
    if f1 is not None and f1 < LOWEST_F1:
        return SoundClass(label, {}, clips, f1, "does not work on held-out recordings")
    notes = ["too few held-out recordings to measure"] * (f1 is None) + ["most labels uncertain"] * (
        2 * doubted > clips
    )
    return SoundClass(label, thresholds, clips, f1, "; ".join(notes))
