"""Measure `data align` on utterances whose tag times are known, because the sounds were spliced in.

    python benchmarks/alignment.py MANIFEST [COUNT]

Each clip is two transcribed English dev utterances, stripped of their outer silence, round one dev vocal sound.
"""

import sys
import tempfile
import wave
from pathlib import Path

import numpy as np

from earwitness import load_audio
from earwitness.core import taxonomy
from earwitness.core.intervals import runs
from earwitness.core.records import Floats
from earwitness.corpus.align import TagTimer
from earwitness.corpus.manifest import Row, read_manifest


def trimmed(row: Row, below_peak_db: float, bridge: int) -> Floats:
    """The loudest stretch, at a fixed level."""
    samples = load_audio(row.audio)
    power = samples[: len(samples) // 160 * 160].reshape(-1, 160).var(axis=1)
    loud = power > power.max() / 10 ** (below_peak_db / 10)
    first, stop = next((a, b) for a, b in runs(loud, bridge) if a <= power.argmax() < b)
    return samples[first * 160 : stop * 160] * np.float32(0.05 / power[loud].mean() ** 0.5)


def main(manifest: Path, count: int) -> None:
    rng, rows = (
        np.random.default_rng(0),
        [row for row in read_manifest(manifest) if row.split == "dev" and row.reliable],
    )
    speech = [row for row in rows if row.kind == "speech" and row.lang == "en" and row.text and row.duration < 7]
    sounds = [row for row in rows if row.kind == "event" and row.labels[0] in taxonomy.VOCAL]
    timer, errors = TagTimer(), []
    with tempfile.TemporaryDirectory() as scratch:
        for _ in range(count):
            one, two, tag = (
                speech[rng.integers(len(speech))],
                speech[rng.integers(len(speech))],
                sounds[rng.integers(len(sounds))],
            )
            sound = trimmed(tag, 25, 30)[:32_000] * 10 ** (rng.uniform(-12, 3) / 20)
            before, after = (np.zeros(rng.integers(4000)) for _ in range(2))
            first = np.r_[trimmed(one, 30, 999), before]
            mix = np.r_[first, sound, after, trimmed(two, 30, 999)]
            path = str(Path(scratch, "clip.wav"))
            with wave.open(path, "wb") as file:
                file.setparams((1, 2, 16_000, 0, "NONE", ""))
                file.writeframes(((mix + rng.normal(0, 5e-4, len(mix))).clip(-1, 1) * 32767).astype("<i2").tobytes())
            (row,) = timer.convert(
                [Row(path, "dev", "tagged", text=f"{one.text} [{tag.labels[0]}] {two.text}", lang="en")]
            )
            errors += [
                (abs(a - len(first) / 16_000), abs(b - (len(first) + len(sound)) / 16_000)) for _, a, b in row.events
            ]
    print(dict(timer.counts))
    print(f"boundary error: median {np.median(errors):.3f} s, mean {np.mean(errors):.3f} s")
    print(f"both boundaries within 0.2 s: {(np.max(errors, axis=1) <= 0.2).sum()} of {count}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 60)
