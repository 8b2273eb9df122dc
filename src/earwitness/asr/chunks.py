"""The speech of a recording, packed into pieces that fit Whisper's 30 s."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from earwitness.audio.levels import FRAME
from earwitness.core.intervals import Run, paint, runs
from earwitness.core.records import Floats

LONGEST = 750  # frames of 40 ms
MARGIN = 12  # frames kept on each side of speech; pauses of up to twice this stay whole
ANY_SPEECH, SURE_SPEECH, CERTAIN_SPEECH = 0.25, 0.6, 0.98
PHRASE_PAUSE = 7  # frames without speech that end a phrase
FEWEST_CERTAIN = 8  # frames, about one clear syllable
FEWEST_SURE = 2  # frames without which a chunk is not worth the risk of invented words


@dataclass(frozen=True)
class Chunk:
    """Frames of a recording, in order but not always adjacent."""

    samples: Floats  # (frames, FRAME)
    speech: Floats  # the probability of speech in each frame
    places: NDArray[np.int64]  # each frame's number in the recording
    gated: bool = True  # False if the caller wants everything heard, speech or not

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, frames: slice | NDArray[np.bool_]) -> "Chunk":
        return Chunk(self.samples[frames], self.speech[frames], self.places[frames], self.gated)

    def __add__(self, other: "Chunk") -> "Chunk":
        return Chunk(
            np.concatenate([self.samples, other.samples]),
            np.concatenate([self.speech, other.speech]),
            np.concatenate([self.places, other.places]),
            other.gated,
        )

    @property
    def worth_hearing(self) -> bool:
        return int((self.speech > SURE_SPEECH).sum()) >= FEWEST_SURE if self.gated else len(self) > 0

    @property
    def certain_frames(self) -> int:
        """Real speech reaches this probability, even in noise. Sounds that are mistaken for it seldom do."""
        return int((self.speech > CERTAIN_SPEECH).sum())

    @property
    def doubtful(self) -> bool:
        """Whether this may well be a sound that the detector has mistaken for speech."""
        return self.certain_frames < max(FEWEST_CERTAIN, len(self) / 50)

    def phrases(self) -> list[Run]:
        """All the frames, cut where audio was left out and in the middle of other pauses."""
        joins = (np.flatnonzero(np.diff(self.places) > 1) + 1).tolist()
        cuts = list(joins)
        for first, stop in runs(self.speech <= ANY_SPEECH):
            inside = first > 0 and stop < len(self)
            if inside and stop - first >= PHRASE_PAUSE and not any(first <= join <= stop for join in joins):
                cuts.append((first + stop) // 2)
        return list(pairwise([0, *sorted(cuts), len(self)]))

    def is_unbroken(self, one: Run, other: Run) -> bool:
        """Whether no audio was left out between two spans."""
        first = min(one[0], other[0])
        last = max(one[1], other[1]) - 1
        return bool(self.places[last] - self.places[first] == last - first)

    def voiced(self, span: Run) -> Run:
        """A span without the pauses at its ends. All of it, if it has no speech."""
        first, stop = span
        spoken = np.flatnonzero(self.speech[first:stop] > ANY_SPEECH)
        if not len(spoken):
            return span
        return first + int(spoken[0]), first + int(spoken[-1]) + 1

    def split(self, earliest: int, latest: int) -> tuple["Chunk", "Chunk"]:
        """Cut in the clearest pause between two frames, the later of equals."""
        loudness = self.samples[: latest + MARGIN].std(axis=1)
        cost = self.speech[: latest + MARGIN] + loudness / (loudness.max() + 1e-20)
        cost = np.convolve(cost, np.hanning(15) / 7, "same")[earliest:latest] + np.linspace(0.2, 0, latest - earliest)
        at = earliest + int(cost.argmin())
        return self[:at], self[at:]


_EMPTY = Chunk(np.zeros((0, FRAME), np.float32), np.zeros(0, np.float32), np.zeros(0, np.int64))


def pack(
    stretches: Iterable[tuple[Floats, Floats]], gate: bool = True, longest: int = LONGEST, margin: int = MARGIN
) -> Iterator[Chunk]:
    """Turn consecutive (samples, speech probability per frame) into chunks. `gate` leaves out what is not speech."""
    pending = _EMPTY
    frames = _framed(stretches, gate)
    if gate:
        frames = _near_speech(frames, margin)
    for part in frames:
        pending += part
        while len(pending) > longest:
            chunk, pending = pending.split(longest * 2 // 3, longest)
            if chunk.worth_hearing:
                yield chunk
    if pending.worth_hearing:
        yield pending


def _framed(stretches: Iterable[tuple[Floats, Floats]], gate: bool) -> Iterator[Chunk]:
    done = 0
    for samples, speech in stretches:
        whole = np.pad(samples, (0, len(speech) * FRAME - len(samples))).reshape(-1, FRAME)
        yield Chunk(whole, speech, np.arange(done, done + len(speech)), gate)
        done += len(speech)


def _near_speech(parts: Iterable[Chunk], margin: int) -> Iterator[Chunk]:
    """The frames within `margin` of speech."""
    held = _EMPTY  # frames that later speech may still claim
    owed = 0  # frames to come that earlier speech has claimed
    for part in parts:
        held += part
        spans = runs(held.speech > ANY_SPEECH)
        keep = paint(spans, len(held), margin)
        keep[:owed] = True
        owed = max(0, owed - len(held), *(stop + margin - len(held) for _, stop in spans))
        yield held[keep]
        last_kept = int(np.flatnonzero(keep)[-1]) if keep.any() else -1
        held = held[max(last_kept + 1, len(held) - margin) :]
