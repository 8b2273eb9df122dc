"""A manifest's clips, with frame targets derived from their labels."""

import copy
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from earwitness.audio.levels import FRAME, FRAME_S, SILENCE, frame_power
from earwitness.core import taxonomy
from earwitness.core.intervals import Run, join, paint, runs
from earwitness.core.taxonomy import SPEECH
from earwitness.corpus.manifest import Row
from earwitness.corpus.mixing import pauses
from earwitness.corpus.mixing.audio_cache import decode_all
from earwitness.corpus.mixing.clip import UNKNOWN, Clip
from earwitness.detect.model_folder import BURST

DOUBTED_LABEL = 0.8  # the target for a label marked unreliable
SPEAKER_BRIDGE, BACKGROUND_BRIDGE = 7, 25  # frames of quiet that one sound may contain

# A clip with the first label says nothing about these outputs.
UNDECIDED = {
    "pant": ["breath"],
    "moan": ["groan"],
    "grunt": ["groan"],
    "gasp": ["breath"],
    "sniff": ["breath"],
    "mumble": [SPEECH],
    "shout": [SPEECH],
    "whisper": [SPEECH],
    "child_voice": [SPEECH],
    "tv_speaker": [SPEECH, "music"],
}


@dataclass(frozen=True)
class Sound:
    """A clip, and the frames in it where its sound is heard."""

    clip: Clip
    spans: list[Run]
    row: Row

    @cached_property
    def gain(self) -> float:
        """What brings the whole clip to 0 dB."""
        return self.clip.gain(0)


class Pool:
    """Sounds to draw from. Large sources and doubted labels are drawn less often per clip."""

    def __init__(self, sounds: list[Sound]) -> None:
        self.sounds = sounds
        sizes = Counter(s.row.source for s in sounds)
        self._odds = np.cumsum([(1 if s.row.reliable else 0.5) * (sizes[s.row.source] + 10) ** -0.5 for s in sounds])

    def __len__(self) -> int:
        return len(self.sounds)

    def fold(self, index: int, count: int) -> list[Sound]:
        groups = sorted({sound.row.group or sound.row.audio for sound in self.sounds})[index::count]
        return [sound for sound in self.sounds if (sound.row.group or sound.row.audio) in groups]

    def draw(self, rng: np.random.Generator) -> Sound:
        return self.sounds[int(np.searchsorted(self._odds, rng.random() * self._odds[-1]))]


def output_names(rows: Sequence[Row], extra: Sequence[str] = ()) -> list[str]:
    """The 54 classes and `extra`, the manifest's other labels, then the two outputs that are no class."""
    others = {label for row in rows for label in row.labels} - {BURST, SPEECH}
    return [*dict.fromkeys([*taxonomy.CLASSES, *extra, *sorted(others)]), BURST, SPEECH]


class Bank:
    """Pools of sounds by label (`classes`) and, for clips that have no one label, by kind (`kinds`)."""

    def __init__(self, rows: Sequence[Row], outputs: Sequence[str], cache: Path) -> None:
        self.column = {name: index for index, name in enumerate(outputs)}
        by_label, by_kind = defaultdict(list), defaultdict(list)
        rows = [row for row in rows if row.kind != "tagged"]  # tags inside text carry no times
        for row, samples in zip(rows, decode_all([row.audio for row in rows], cache), strict=True):
            if not samples.any():
                continue
            sound = self._label(row, Clip(samples, np.zeros((len(samples) // FRAME, len(outputs)), np.float32)))
            if row.kind in ("event", "strong") and len(row.labels) == 1 and sound.spans:
                by_label[row.labels[0]].append(sound)
            if row.kind != "event":
                by_kind[row.kind].append(sound)
        self.classes = {label: Pool(sounds) for label, sounds in by_label.items() if label in outputs[:-2]}
        self.kinds = {kind: Pool(sounds) for kind, sounds in by_kind.items()}

    def folds(self, count: int) -> list["Bank"]:
        """Parts that share no group's sounds. A pool that has too few groups is missing from some."""
        parts = [copy.copy(self) for _ in range(count)]
        for index, part in enumerate(parts):
            part.classes = {
                label: Pool(own) for label, pool in self.classes.items() if (own := pool.fold(index, count))
            }
            part.kinds = {kind: Pool(pool.fold(index, count) or pool.sounds) for kind, pool in self.kinds.items()}
        return [part for part in parts if part.classes]

    def _label(self, row: Row, clip: Clip) -> Sound:
        spans = [(0, len(clip))]
        if row.kind == "speech":
            self._label_speech(clip)
        elif row.kind == "strong":
            spans = self._label_timed(row, clip)
        elif row.kind in ("event", "burst", "other"):
            spans = self._label_untimed(row, clip)
        return Sound(clip, spans, row)

    def _label_speech(self, clip: Clip) -> None:
        found = pauses.analyse(clip.samples)
        for name in ("breath", "lip_smack", "click", SPEECH):
            self._mark(clip, name, found.doubtful * UNKNOWN)
        self._mark(clip, SPEECH, found.speech)
        self._mark(clip, "breath", found.breath)

    def _label_timed(self, row: Row, clip: Clip) -> list[Run]:
        timed = [(label, (round(start / FRAME_S), round(end / FRAME_S))) for label, start, end in row.events]
        spans = [(a, b) for a, b in join((span for _, span in timed), SPEAKER_BRIDGE) if a < min(b, len(clip))]
        marked = paint(spans, len(clip))
        vocal = paint(
            join((span for label, span in timed if taxonomy.is_vocal_class(label)), SPEAKER_BRIDGE), len(clip)
        )
        self._mark(clip, BURST, vocal)
        for name in self.column:
            self._mark(clip, name, paint(join((s for label, s in timed if label == name), SPEAKER_BRIDGE), len(clip)))
            if name not in row.complete_for:
                # A marked sound rules out the speaker's others. Without a language, it is taken to be all there is.
                ruled_out = marked if not row.lang else vocal & taxonomy.is_vocal_class(name)
                self._mark(clip, name, ~ruled_out * UNKNOWN)
        return spans

    def _label_untimed(self, row: Row, clip: Clip) -> list[Run]:
        vocal = row.kind == "burst" or any(map(taxonomy.is_vocal_class, row.labels))
        db = 10 * np.log10(frame_power(clip.samples) + SILENCE)
        threshold = db.max() - 25
        if vocal:  # a voice starts and stops, so the steady floor under it is not the sound
            threshold = np.clip(np.percentile(db, 10) + 6, threshold, db.max() - 12)
        spans = runs(db > threshold, SPEAKER_BRIDGE if vocal else BACKGROUND_BRIDGE)
        clear = [(a, b) for a, b in spans if db[a:b].max() > db.max() - 10]
        heard, maybe = paint(clear, len(clip)), paint(spans, len(clip))
        for name in [*row.labels, *[BURST] * vocal]:
            self._mark(
                clip, name, np.maximum(heard * (1 if row.reliable or name == BURST else DOUBTED_LABEL), maybe * UNKNOWN)
            )
            for other in UNDECIDED.get(name, []):
                self._mark(clip, other, maybe * UNKNOWN)
        if row.kind == "burst":
            for name in filter(taxonomy.is_vocal_class, self.column):
                self._mark(clip, name, maybe * UNKNOWN)
        if row.lang:  # a child reading, say: an event that is also speech
            self._label_speech(clip)
        return clear

    def _mark(self, clip: Clip, name: str, values: np.typing.ArrayLike) -> None:
        if name in self.column:
            clip.targets[:, self.column[name]] = np.maximum(clip.targets[:, self.column[name]], values)
