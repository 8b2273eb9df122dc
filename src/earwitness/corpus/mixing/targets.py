"""A clip's frame targets, from what its manifest row says and from its level."""

from collections.abc import Mapping, Set

import numpy as np
from numpy.typing import ArrayLike

from earwitness.audio.levels import FRAME_S, SILENCE, frame_power
from earwitness.core.intervals import Run, join, paint, runs
from earwitness.core.taxonomy import SPEECH
from earwitness.corpus.manifest import Row
from earwitness.corpus.mixing import pauses
from earwitness.corpus.mixing.clip import UNKNOWN, Clip
from earwitness.detect.model_folder import BURST

DOUBTED_LABEL = 0.8  # the target for a label marked unreliable
SPEAKER_BRIDGE = 7  # frames of quiet that one sound may contain
BACKGROUND_BRIDGE = 25

# A clip with the first label says nothing about these outputs.
UNDECIDED = {
    "pant": ["breath"],
    "moan": ["groan"],
    "grunt": ["groan"],
    "cry": ["sniff"],
    "mumble": [SPEECH],
    "shout": [SPEECH],
    "whisper": [SPEECH],
    "child_voice": [SPEECH],
    "phone_ring": ["music"],
    "tv_speaker": [SPEECH, "music"],
}


class Targets:
    """Writes into one clip's targets, whose columns `column` gives by name. `vocal` are the speaker's sounds."""

    def __init__(self, clip: Clip, column: Mapping[str, int], vocal: Set[str]) -> None:
        self._vocal = vocal
        self._clip = clip
        self._column = column

    def fill(self, row: Row) -> list[Run]:
        """Mark what the row says, and return the frames in which its sound is heard."""
        if row.kind == "strong":
            return self._timed(row)
        if row.kind in ("event", "burst", "other"):
            return self._untimed(row)
        if row.kind == "speech":
            self._speech()
            self._sounds_in_speech(row)
        return [(0, len(self._clip))]

    def _speech(self) -> None:
        found = pauses.analyse(self._clip.samples)
        for name in ("breath", "lip_smack", "click", SPEECH):
            self._mark(name, found.doubtful, UNKNOWN)
        self._mark(SPEECH, found.speech)
        self._mark("breath", found.breath)

    def _sounds_in_speech(self, row: Row) -> None:
        """Its `events` are there, and those in `unsure` may be."""
        for events, target in ((row.unsure, UNKNOWN), (row.events, _certainty(row))):
            for label, start, end in events:
                where = paint([to_frames(start, end)], len(self._clip))
                self._mark(label, where, target)
                if label in self._vocal:
                    self._mark(BURST, where, target)
                    self._doubt("breath", where)  # the rules take a breathy sound for an inhale,
                    self._doubt(SPEECH, where)  # and a voiced one for a word

    def _timed(self, row: Row) -> list[Run]:
        length = len(self._clip)
        timed = [(label, to_frames(start, end)) for label, start, end in row.events]
        spans = [span for span in join((span for _, span in timed), SPEAKER_BRIDGE) if span[0] < min(span[1], length)]
        marked = paint(spans, length)
        vocal = paint(join((span for label, span in timed if label in self._vocal), SPEAKER_BRIDGE), length)
        self._mark(BURST, vocal)
        for name in self._column:
            self._mark(name, paint(join((span for label, span in timed if label == name), SPEAKER_BRIDGE), length))
            if name in row.complete_for:
                continue
            if not row.lang:  # where nobody speaks, a marked sound is taken to be all there is
                self._mark(name, ~marked, UNKNOWN)
            elif name in self._vocal:  # else it rules out only the speaker's others
                self._mark(name, ~vocal, UNKNOWN)
            else:
                self._mark(name, True, UNKNOWN)
        return spans

    def _untimed(self, row: Row) -> list[Run]:
        vocal = row.kind == "burst" or not self._vocal.isdisjoint(row.labels)
        db = 10 * np.log10(frame_power(self._clip.samples) + SILENCE)
        threshold = db.max() - 25
        if vocal:  # a voice starts and stops, so the steady floor under it is not the sound
            threshold = np.clip(np.percentile(db, 10) + 6, threshold, db.max() - 12)
        spans = runs(db > threshold, SPEAKER_BRIDGE if vocal else BACKGROUND_BRIDGE)
        clear = [(first, stop) for first, stop in spans if db[first:stop].max() > db.max() - 10]
        heard = paint(clear, len(self._clip))
        maybe = paint(spans, len(self._clip))

        undecided = [*row.labels]
        for label in row.labels:
            self._mark(label, heard, _certainty(row))
            undecided += UNDECIDED.get(label, [])
        if vocal:
            self._mark(BURST, heard)
            undecided.append(BURST)
        if row.kind == "burst":
            undecided += self._vocal
        for name in undecided:
            self._mark(name, maybe, UNKNOWN)
        if row.lang:  # a child reading, say: an event that is also speech
            self._speech()
        return clear

    def _mark(self, name: str, where: ArrayLike, target: float = 1.0) -> None:
        """Raise the output's targets to `target` in these frames."""
        if name in self._column:
            targets = self._clip.targets[:, self._column[name]]
            np.maximum(targets, np.where(where, np.float32(target), np.float32(0)), out=targets)

    def _doubt(self, name: str, where: ArrayLike) -> None:
        targets = self._clip.targets[:, self._column[name]]
        targets[np.logical_and(where, targets > 0)] = UNKNOWN


def _certainty(row: Row) -> float:
    return 1.0 if row.reliable else DOUBTED_LABEL


def to_frames(start: float, end: float) -> Run:
    return round(start / FRAME_S), round(end / FRAME_S)
