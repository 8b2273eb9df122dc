"""Choosing each class's thresholds on held-out clips, and which classes are off."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earwitness import taxonomy
from earwitness.detect.events import BACKGROUND_RULES, Tracker
from earwitness.detect.features import FRAME_S
from earwitness.detect.model_folder import SoundClass
from earwitness.detect.scorer import Scorer
from earwitness.intervals import runs
from earwitness.training.clip import UNKNOWN, Clip
from earwitness.training.manifest import Row
from earwitness.training.mixer import Mixer

GRID = np.arange(4, 39) / 40
RECALL_WEIGHT = {"sensitive": 2.0, "balanced": 0.85, "precise": 0.3}  # the beta of each profile's F-score
# A sound inside real speech, or from a new source, scores lower than the held-out splices that set the thresholds.
# So these are capped: (for the speaker's sounds, for background).
HIGHEST = {"sensitive": (0.35, 0.5), "balanced": (0.5, 0.65), "precise": (0.9, 0.9)}
FEWEST_TRAINING_CLIPS, FEWEST_HELD_OUT_CLIPS, LOWEST_F1 = 10, 4, 0.15
MIXTURE_FRAMES = 300
PLAIN_SPEECH_WEIGHT = 2  # real recordings are mostly plain speech, so a false tag there counts this many times
SHRINKAGE = 0.7  # how much the mean curve of a class's kind counts beside its own, which rests on few clips

Counts = NDArray[np.float64]


@dataclass(frozen=True)
class _Trial:
    """Clips end to end, far enough apart that no event joins two of them."""

    tracker: Tracker
    present: NDArray[np.bool_]  # (frames, classes)
    unknown: NDArray[np.bool_]
    labels: Sequence[str]

    @classmethod
    def run(cls, scorer: Scorer, clips: Iterable[Clip], labels: Sequence[str]) -> "_Trial":
        tracker, present, unknown = Tracker(labels), [], []
        gap = np.zeros((2 * BACKGROUND_RULES.bridge, len(labels)), np.float32)
        for clip in clips:
            for stretch in scorer.score([clip.samples]):
                tracker.add(stretch.probs)
            tracker.add(gap)
            targets = np.concatenate([clip.targets[:, : len(labels)], gap])
            present.append(targets > UNKNOWN)
            unknown.append(targets == UNKNOWN)
        return cls(tracker, np.concatenate(present), np.concatenate(unknown), labels)

    def count(self, thresholds: Mapping[str, float]) -> Counts:
        """Rows of true, found, right and wrong events, by class. Any overlap is a hit."""
        counts = np.zeros((4, len(self.labels)))
        said = np.zeros_like(self.present)
        for event in self.tracker.events(thresholds, len(said) * FRAME_S):
            where = slice(round(event["start"] / FRAME_S), round(event["end"] / FRAME_S))
            column = self.labels.index(event["label"])
            said[where, column] = True
            right = bool(self.present[where, column].any())
            counts[2:, column] += right, not (right or self.unknown[where, column].any())
        for column in range(len(self.labels)):
            hits = [said[a:b, column].any() for a, b in runs(self.present[:, column])]
            counts[:2, column] = len(hits), sum(hits)
        return counts


def calibrate(
    scorer: Scorer, labels: Sequence[str], mixer: Mixer, train: Sequence[Row], mixtures: int
) -> list[SoundClass]:
    """`labels` are the scorer's classes, and the first columns of the bank that `mixer` draws held-out clips from."""
    dev = mixer.bank
    mixed = _Trial.run(scorer, (mixer.example((index,), MIXTURE_FRAMES) for index in range(mixtures)), labels)
    speech = [sound for sound in dev.kinds["speech"].sounds if sound.row.reliable] or dev.kinds["speech"].sounds
    plain = _Trial.run(scorer, (sound.clip for sound in speech), labels)
    levels = [dict.fromkeys(labels, float(threshold)) for threshold in GRID]
    counts = np.stack([mixed.count(level) for level in levels], axis=1)  # (4, thresholds, classes)
    counts[3] += PLAIN_SPEECH_WEIGHT * np.stack([plain.count(level)[3] for level in levels])
    held_out = np.array([len(dev.classes.get(label, ())) >= FEWEST_HELD_OUT_CLIPS for label in labels])
    measured = held_out & (counts[0, 0] > 0)

    choices = np.maximum.accumulate([_choose(counts, labels, measured, beta) for beta in RECALL_WEIGHT.values()])
    thresholds = [
        {
            profile: min(float(GRID[at]), HIGHEST[profile][not taxonomy.is_speaker(label)])
            for profile, at in zip(RECALL_WEIGHT, column, strict=True)
        }
        for label, column in zip(labels, choices.T, strict=True)
    ]
    f1 = f_score(mixed.count({label: t["balanced"] for label, t in zip(labels, thresholds, strict=True)}), 1.0)
    clips = Counter(label for row in train if row.kind in ("event", "strong") for label in row.labels)
    doubted = Counter(
        label for row in train if row.kind in ("event", "strong") and not row.reliable for label in row.labels
    )
    return [
        _verdict(label, thresholds[i], clips[label], doubted[label], round(float(f1[i]), 2) if measured[i] else None)
        for i, label in enumerate(labels)
    ]


def f_score(counts: Counts, beta: float) -> Counts:
    true, found, right, wrong = counts
    precision, recall = right / np.maximum(1, right + wrong), found / np.maximum(1, true)
    return np.asarray((1 + beta**2) * precision * recall / np.maximum(1e-9, beta**2 * precision + recall))


def _choose(counts: Counts, labels: Sequence[str], measured: NDArray[np.bool_], beta: float) -> NDArray[np.int64]:
    """Each class's best place in GRID."""
    speaker = np.array([taxonomy.is_speaker(label) for label in labels])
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
