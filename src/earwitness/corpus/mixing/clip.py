"""Audio that carries its frame targets through cuts, splices and sums."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import signal

from earwitness.audio.levels import FRAME, SILENCE, frame_power
from earwitness.core.records import Floats

# A target is 0 (absent), UNKNOWN (left out of the loss) or a probability. In that order,
# the maximum is the right way to combine the targets of sounds that are added together.
UNKNOWN = 2.0**-10

_FADE = np.linspace(0, 1, 80, dtype=np.float32)


@dataclass(frozen=True)
class Clip:
    samples: Floats  # a whole number of frames
    targets: Floats  # (frames, outputs)

    def __len__(self) -> int:
        return len(self.targets)

    @classmethod
    def unlabelled(cls, samples: Floats, outputs: int) -> "Clip":
        """Pad to whole frames, with every class absent."""
        frames = -(-len(samples) // FRAME)
        padded = np.pad(samples.astype(np.float32), (0, frames * FRAME - len(samples)))
        return cls(padded, np.zeros((frames, outputs), np.float32))

    @classmethod
    def chain(cls, clips: Sequence["Clip"]) -> "Clip":
        return cls(np.concatenate([c.samples for c in clips]), np.concatenate([c.targets for c in clips]))

    def cut(self, first: int, stop: int) -> "Clip":
        """A copy of these frames, faded over 5 ms so that the cut does not click."""
        first = max(0, first)
        samples = self.samples[first * FRAME : stop * FRAME].copy()
        if len(samples):
            samples[: len(_FADE)] *= _FADE
            samples[-len(_FADE) :] *= _FADE[::-1]
        return Clip(samples, self.targets[first:stop].copy())

    def with_samples(self, samples: Floats) -> "Clip":
        return Clip(samples.astype(np.float32, copy=False), self.targets)

    def gain(self, db: float) -> float:
        """The factor that gives this mean power to the frames within 20 dB of the loudest."""
        power = frame_power(self.samples)
        active = max(float(power[power >= power.max() / 100].mean()), SILENCE)
        return float(10 ** (db / 20) / active**0.5)

    def at_level(self, db: float) -> "Clip":
        return self.with_samples(self.samples * self.gain(db))

    def at_speed(self, twentieths: int) -> "Clip":
        """Played at `twentieths` / 20 of its speed, which shifts the pitch too."""
        frames = len(self) * 20 // twentieths
        if twentieths == 20 or frames < 2:
            return self
        samples = signal.resample_poly(self.samples, 20, twentieths)[: frames * FRAME]
        return Clip(samples, self.targets[((np.arange(frames) + 0.5) * twentieths / 20).astype(int)])

    def add(self, other: "Clip", at: int) -> None:
        """Mix `other` in, starting at frame `at`. What falls outside is dropped."""
        first = max(0, at)
        stop = min(len(self), at + len(other))
        if first < stop:
            self.samples[first * FRAME : stop * FRAME] += other.samples[(first - at) * FRAME : (stop - at) * FRAME]
            np.maximum(self.targets[first:stop], other.targets[first - at : stop - at], out=self.targets[first:stop])
