"""Training audio, decoded once into a file that is mapped rather than loaded."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from filelock import FileLock

from earwitness.audio import load_audio
from earwitness.audio.levels import FRAME
from earwitness.core.records import Floats
from earwitness.errors import AudioError


def decode_all(files: Sequence[str], folder: Path) -> list[Floats]:
    """Each file's samples, read-only and padded to whole frames."""
    stamps = [(os.path.realpath(file), os.stat(file).st_mtime_ns) for file in files]
    samples = folder / f"{hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]}.f32"
    index = samples.with_suffix(".npy")
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(samples.with_suffix(".lock")):  # under torchrun, one process decodes for all
        if not samples.exists():
            with samples.with_suffix(".partial").open("wb") as out:
                lengths = []
                for file in files:
                    decoded = _decode(file)
                    out.write(decoded.tobytes())
                    lengths.append(len(decoded))
            np.save(index, np.cumsum(lengths))
            samples.with_suffix(".partial").replace(samples)
    return list(np.split(np.asarray(np.memmap(samples, np.float32, "r")), np.load(index)[:-1]))


def _decode(file: str) -> Floats:
    try:
        samples = load_audio(file)
    except AudioError as error:
        raise AudioError(f"{file}: {error}") from error
    return np.pad(samples, (0, -len(samples) % FRAME))
