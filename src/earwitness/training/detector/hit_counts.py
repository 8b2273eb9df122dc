"""Counting a scorer's hits and false alarms on clips whose targets are known."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from earwitness.audio.levels import FRAME_S
from earwitness.core.intervals import runs
from earwitness.core.records import Event, Flags, Floats
from earwitness.corpus.mixing.bank import Bank
from earwitness.corpus.mixing.clip import UNKNOWN, Clip
from earwitness.corpus.mixing.mixer import Mixer
from earwitness.detect.events import BACKGROUND_RULES, Kind
from earwitness.detect.scorer import Scorer
from earwitness.detect.tracker import Tracker

MIXTURE_FRAMES = 300
BLOCK = 10_000  # frames that are tracked at once

# The first axis of Counts: true events, those of them that were found, and reported events that are right and wrong.
TRUE, FOUND, RIGHT, WRONG = range(4)
Counts = NDArray[np.float64]


@dataclass(frozen=True)
class ScoredClips:
    """Clips end to end, far enough apart that no event joins two of them. The arrays are (frames, classes)."""

    probs: Floats
    present: Flags
    unknown: Flags
    kinds: Mapping[str, Kind]  # of each class, in the order of the columns

    @classmethod
    def score(cls, scorer: Scorer, clips: Iterable[Clip], kinds: Mapping[str, Kind]) -> "ScoredClips":
        probs = []
        present = []
        unknown = []
        gap = np.zeros((2 * BACKGROUND_RULES.bridge, len(kinds)), np.float32)
        for clip in clips:
            probs += [stretch.classes for stretch in scorer.score([clip.samples])]
            probs.append(gap)
            targets = np.concatenate([clip.targets[:, : len(kinds)], gap])
            present.append(targets > UNKNOWN)
            unknown.append(targets == UNKNOWN)
        return cls(np.concatenate(probs), np.concatenate(present), np.concatenate(unknown), kinds)

    def count(self, thresholds: Mapping[str, float]) -> Counts:
        """As (4, classes). Any overlap is a hit."""
        counts = np.zeros((4, len(self.kinds)))
        reported = np.zeros_like(self.present)
        for event, right in self.judged(thresholds):
            frames, column = self._place(event)
            reported[frames, column] = True
            counts[RIGHT if right else WRONG, column] += 1
        for column in range(len(self.kinds)):
            for first, stop in runs(self.present[:, column]):
                counts[TRUE, column] += 1
                if reported[first:stop, column].any():
                    counts[FOUND, column] += 1
        return counts

    def judged(self, thresholds: Mapping[str, float]) -> Iterator[tuple[Event, bool]]:
        """Each event of which the targets tell whether it is right, and whether it is."""
        for event in self._events(thresholds):
            place = self._place(event)
            right = bool(self.present[place].any())
            if right or not self.unknown[place].any():
                yield event, right

    def _place(self, event: Event) -> tuple[slice, int]:
        frames = slice(round(event["start"] / FRAME_S), round(event["end"] / FRAME_S))
        return frames, list(self.kinds).index(event["label"])

    def _events(self, thresholds: Mapping[str, float]) -> Iterator[Event]:
        tracker = Tracker(list(self.kinds), thresholds, kinds=self.kinds)
        for first in range(0, len(self.probs), BLOCK):
            yield from tracker.add(self.probs[first : first + BLOCK])
        yield from tracker.close(len(self.probs) * FRAME_S)


def f_score(counts: Counts, beta: float) -> Counts:
    precision = counts[RIGHT] / np.maximum(1, counts[RIGHT] + counts[WRONG])
    recall = counts[FOUND] / np.maximum(1, counts[TRUE])
    return np.asarray((1 + beta**2) * precision * recall / np.maximum(1e-9, beta**2 * precision + recall))


def mixtures(bank: Bank, seeds: Iterable[int]) -> Iterable[Clip]:
    mixer = Mixer(bank, augment=False)
    return (mixer.example((seed,), MIXTURE_FRAMES) for seed in seeds)


def plain_speech(bank: Bank) -> list[Clip]:
    sounds = bank.kinds["speech"].sounds
    reliable = [sound for sound in sounds if sound.row.reliable]
    return [sound.clip for sound in reliable or sounds]
