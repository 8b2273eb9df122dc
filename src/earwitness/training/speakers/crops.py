"""Batches of short crops, two of each speaker, heard through rooms, noise and telephone lines."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import signal

from earwitness.audio.levels import FRAME
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.manifest import Row
from earwitness.corpus.mixing import effects
from earwitness.corpus.mixing.audio_cache import decode_all
from earwitness.errors import OptionError
from earwitness.speakers.features import power_spectrogram, without_pauses

LENGTHS_S = (0.5, 0.8, 1.2, 1.8)  # few, since PyTorch prepares and keeps its kernels for each shape
FEWEST_FRAMES = 60  # of speech, for a speaker to have two crops
GROUP = 16  # speakers of one source in a batch, so that the source does not tell them apart
_SPEEDS = (9, 10, 10, 11)  # in tenths. A voice at another speed counts as another speaker


class Crops:
    """A speaker is a manifest's `group`. A batch depends only on its seed."""

    def __init__(self, rows: Sequence[Row], cache: Path) -> None:
        rows = [row for row in rows if row.kind in ("noise", "impulse") or (row.kind == "speech" and row.group)]
        self._noises: list[Floats] = []
        self._rooms: list[Floats] = []
        speech: dict[tuple[str, str], list[Floats]] = defaultdict(list)
        for row, samples in zip(rows, decode_all([row.audio for row in rows], cache), strict=True):
            if row.kind == "speech":
                speech[row.source.split("-")[0], row.group].append(without_pauses(samples))
            else:
                (self._noises if row.kind == "noise" else self._rooms).append(samples)
        self._sources: dict[str, list[Floats]] = defaultdict(list)
        for (source, _), clips in speech.items():
            if sum(map(len, clips)) >= FEWEST_FRAMES * FRAME:
                self._sources[source].append(np.concatenate(clips))
        self.speakers = sum(map(len, self._sources.values()))
        if self.speakers < 2:
            raise OptionError(
                "each split needs clips of kind `speech` from at least two groups, which are the speakers"
            )

    def batch(self, seed: int, speakers: int, *, seconds: float | None = None, augment: bool = True) -> Floats:
        """Power as (2, speakers or fewer, steps, bins)."""
        rng = np.random.default_rng(seed)
        length = round((seconds or float(rng.choice(LENGTHS_S))) * SAMPLE_RATE)
        line = int(rng.integers(2**31))  # one for the batch, as in one recording
        pairs = []
        for voice, speed in self._voices(rng, speakers, augment):
            crops = [_at_speed(crop, speed, length) for crop in _two_crops(rng, voice, length * 11 // 10 + 1)]
            if augment:
                seeds = rng.integers(2**31, size=2)
                if rng.random() < 0.4:
                    seeds[:] = line + 1  # in the same room as many others
                crops = [_through_line(line, self._in_room(*each)) for each in zip(seeds, crops, strict=True)]
            pairs.append([power_spectrogram(crop) for crop in crops])
        return np.array(pairs).swapaxes(0, 1)

    def _voices(self, rng: np.random.Generator, count: int, any_speed: bool) -> list[tuple[Floats, int]]:
        sources = list(self._sources.values())
        weights = np.array([sum(len(voice) ** 0.5 for voice in voices) for voices in sources])
        chosen: dict[tuple[int, int, int], tuple[Floats, int]] = {}
        for source in rng.choice(len(sources), count, p=weights / weights.sum()):
            if len(chosen) >= count:
                break
            speed = int(rng.choice(_SPEEDS)) if any_speed else 10
            for speaker in rng.permutation(len(sources[source]))[:GROUP]:
                chosen[source, speaker, speed] = sources[source][speaker], speed
        return list(chosen.values())[:count]

    def _in_room(self, seed: int, samples: Floats) -> Floats:
        rng = np.random.default_rng(seed)
        if rng.random() < 0.5:
            measured = self._rooms[rng.integers(len(self._rooms))] if self._rooms and rng.random() < 0.5 else None
            samples = effects.reverberate(rng, samples, measured)
        if rng.random() < 0.3:
            samples = effects.equalise(rng, samples)
        if self._noises and rng.random() < 0.5:
            whole = self._noises[rng.integers(len(self._noises))]
            noise = whole.take(rng.integers(len(whole)) + np.arange(len(samples)), mode="wrap")
            samples = samples + noise * (samples.std() / (noise.std() + 1e-9) * 10 ** (-rng.uniform(5, 30) / 20))
        return samples


def _two_crops(rng: np.random.Generator, voice: Floats, length: int) -> list[Floats]:
    """They overlap only where the speaker has said too little."""
    first = int(rng.integers(len(voice)))
    apart = min(length, len(voice) // 2)
    second = first + int(rng.integers(apart, len(voice) - apart + 1))
    return [voice.take(np.arange(start, start + length), mode="wrap") for start in (first, second)]


def _at_speed(samples: Floats, tenths: int, length: int) -> Floats:
    return np.asarray(signal.resample_poly(samples, 10, tenths)[:length], np.float32)


def _through_line(seed: int, samples: Floats) -> Floats:
    rng = np.random.default_rng(seed)
    draw = rng.random()
    if draw < 0.3:
        return effects.telephone(rng, samples)
    return effects.muffle(rng, samples) if draw < 0.4 else samples
