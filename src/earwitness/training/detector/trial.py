"""Counting a scorer's hits and false tags on clips whose targets are known."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earwitness.audio.levels import FRAME_S
from earwitness.core.intervals import runs
from earwitness.core.records import Floats
from earwitness.corpus.mixing.bank import Bank
from earwitness.corpus.mixing.clip import UNKNOWN, Clip
from earwitness.corpus.mixing.mixer import Mixer
from earwitness.detect.events import BACKGROUND_RULES, Tracker
from earwitness.detect.scorer import Scorer

MIXTURE_FRAMES, BLOCK = 300, 10_000

Counts = NDArray[np.float64]


@dataclass(frozen=True)
class Trial:
    """Clips end to end, far enough apart that no event joins two of them."""

    probs: Floats
    present: NDArray[np.bool_]  # (frames, classes)
    unknown: NDArray[np.bool_]
    labels: Sequence[str]

    @classmethod
    def run(cls, scorer: Scorer, clips: Iterable[Clip], labels: Sequence[str]) -> "Trial":
        probs, present, unknown = [], [], []
        gap = np.zeros((2 * BACKGROUND_RULES.bridge, len(labels)), np.float32)
        for clip in clips:
            probs += [*(stretch.classes for stretch in scorer.score([clip.samples])), gap]
            targets = np.concatenate([clip.targets[:, : len(labels)], gap])
            present.append(targets > UNKNOWN)
            unknown.append(targets == UNKNOWN)
        return cls(np.concatenate(probs), np.concatenate(present), np.concatenate(unknown), labels)

    def count(self, thresholds: Mapping[str, float]) -> Counts:
        """Rows of true, found, right and wrong events, by class. Any overlap is a hit."""
        counts = np.zeros((4, len(self.labels)))
        said = np.zeros_like(self.present)
        tracker = Tracker(self.labels, thresholds)
        blocks = (self.probs[first : first + BLOCK] for first in range(0, len(said), BLOCK))
        for event in [
            *(event for block in blocks for event in tracker.add(block)),
            *tracker.close(len(said) * FRAME_S),
        ]:
            where = slice(round(event["start"] / FRAME_S), round(event["end"] / FRAME_S))
            column = self.labels.index(event["label"])
            said[where, column] = True
            right = bool(self.present[where, column].any())
            counts[2:, column] += right, not (right or self.unknown[where, column].any())
        for column in range(len(self.labels)):
            hits = [said[a:b, column].any() for a, b in runs(self.present[:, column])]
            counts[:2, column] = len(hits), sum(hits)
        return counts


def f_score(counts: Counts, beta: float) -> Counts:
    true, found, right, wrong = counts
    precision, recall = right / np.maximum(1, right + wrong), found / np.maximum(1, true)
    return np.asarray((1 + beta**2) * precision * recall / np.maximum(1e-9, beta**2 * precision + recall))


def mixtures(bank: Bank, seeds: Iterable[int]) -> Iterable[Clip]:
    mixer = Mixer(bank, augment=False)
    return (mixer.example((seed,), MIXTURE_FRAMES) for seed in seeds)


def plain_speech(bank: Bank) -> list[Clip]:
    sounds = bank.kinds["speech"].sounds
    return [sound.clip for sound in sounds if sound.row.reliable] or [sound.clip for sound in sounds]
