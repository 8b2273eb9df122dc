"""A manifest's clips, with frame targets derived from their labels."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from earwitness.audio.levels import FRAME
from earwitness.core import taxonomy
from earwitness.core.intervals import Run
from earwitness.core.taxonomy import SPEECH
from earwitness.corpus.manifest import Row
from earwitness.corpus.mixing.audio_cache import decode_all
from earwitness.corpus.mixing.clip import Clip
from earwitness.corpus.mixing.targets import Targets, to_frames
from earwitness.detect.model_folder import BURST

SENTENCE = 125  # frames


@dataclass(frozen=True)
class BankedClip:
    """A clip, and the frames in it where its sound is heard."""

    clip: Clip
    spans: list[Run]
    row: Row

    @cached_property
    def gain(self) -> float:
        """What brings the whole clip to 0 dB."""
        return self.clip.gain(0)


class Pool:
    """Sounds to draw from. Large sources and doubted labels are drawn less often per clip.

    Speech is drawn by its length, since an example takes only a few seconds of it.
    """

    def __init__(self, sounds: list[BankedClip]) -> None:
        self.sounds = sounds
        sizes = [len(sound.clip) / SENTENCE if sound.row.kind == "speech" else 1.0 for sound in sounds]
        totals: defaultdict[str, float] = defaultdict(float)
        for sound, size in zip(sounds, sizes, strict=True):
            totals[sound.row.source] += size
        odds = []
        for sound, size in zip(sounds, sizes, strict=True):
            trust = 1 if sound.row.reliable else 0.5
            odds.append(trust * size / (totals[sound.row.source] + 10) ** 0.5)
        self._odds = np.cumsum(odds)

    def __len__(self) -> int:
        return len(self.sounds)

    def fold(self, index: int, count: int) -> list[BankedClip]:
        groups = sorted({sound.row.group or sound.row.audio for sound in self.sounds})[index::count]
        return [sound for sound in self.sounds if (sound.row.group or sound.row.audio) in groups]

    def draw(self, rng: np.random.Generator) -> BankedClip:
        return self.sounds[int(np.searchsorted(self._odds, rng.random() * self._odds[-1]))]


def output_names(rows: Sequence[Row], extra: Sequence[str] = ()) -> list[str]:
    """The 54 classes and `extra`, the manifest's other labels, then the two outputs that are no class."""
    others = {label for row in rows for label in row.labels} - {BURST, SPEECH}
    return [*dict.fromkeys([*taxonomy.CLASSES, *extra, *sorted(others)]), BURST, SPEECH]


class Bank:
    """Pools of sounds by label (`classes`) and, for clips that have no one label, by kind (`kinds`).

    `vocal_classes` are the new labels that are a speaker's sounds.
    """

    def __init__(
        self, rows: Sequence[Row], outputs: Sequence[str], cache: Path, vocal_classes: Sequence[str] = ()
    ) -> None:
        self.vocal = {*filter(taxonomy.is_vocal_class, outputs), *vocal_classes}
        self.column = {name: index for index, name in enumerate(outputs)}
        by_label = defaultdict(list)
        by_kind = defaultdict(list)
        rows = [row for row in rows if row.kind != "tagged"]  # until `data label` has timed their tags
        for row, samples in zip(rows, decode_all([row.audio for row in rows], cache), strict=True):
            if not samples.any():
                continue
            clip = Clip(samples, np.zeros((len(samples) // FRAME, len(outputs)), np.float32))
            sound = BankedClip(clip, Targets(clip, self.column, self.vocal).fill(row), row)
            if row.kind in ("event", "strong") and len(row.labels) == 1 and sound.spans:
                by_label[row.labels[0]].append(sound)
            if row.kind == "speech":  # a sound with the very words that it came between
                for label in sorted(self.vocal & {name for name, _, _ in row.events}):
                    spans = [to_frames(start, end) for name, start, end in row.events if name == label]
                    by_label[label].append(BankedClip(clip, spans, row))
            if row.kind != "event":
                by_kind[row.kind].append(sound)
        self.classes = {label: Pool(sounds) for label, sounds in by_label.items() if label in outputs[:-2]}
        self.kinds = {kind: Pool(sounds) for kind, sounds in by_kind.items()}

    def folds(self, count: int) -> list["Bank"]:
        """Parts that share no group's sounds. A pool that has too few groups is missing from some."""
        parts = []
        for index in range(count):
            part = copy.copy(self)
            own = {label: pool.fold(index, count) for label, pool in self.classes.items()}
            part.classes = {label: Pool(sounds) for label, sounds in own.items() if sounds}
            part.kinds = {kind: Pool(pool.fold(index, count) or pool.sounds) for kind, pool in self.kinds.items()}
            if part.classes:
                parts.append(part)
        return parts
