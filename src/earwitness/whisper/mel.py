"""The log-mel input that Whisper was trained on."""

from functools import cache

import numpy as np

from earwitness.core.records import SAMPLE_RATE, Floats

HOP = 160
STEPS = 3000  # 30 s
LONGEST_SHORT = 11 * SAMPLE_RATE  # samples that an input of half that length may hold
_SPAN = 400
_TAPER = np.hanning(_SPAN + 1)[:-1].astype(np.float32)


def steps_for(samples: int) -> int:
    """An input length that Whisper reads about as well as its own 30 s. It needs silence after the speech."""
    return STEPS // 2 if samples <= LONGEST_SHORT else STEPS


def log_mel(samples: Floats, bands: int, steps: int = STEPS) -> Floats:
    """(bands, steps) for audio of up to that length, padded with silence."""
    padded = np.pad(np.pad(samples, (0, steps * HOP - len(samples))), _SPAN // 2, mode="reflect")
    pieces = np.lib.stride_tricks.sliding_window_view(padded, _SPAN)[::HOP][:steps]
    power = np.square(np.abs(np.fft.rfft(pieces * _TAPER)))
    # einsum, unlike @, starts no BLAS threads to compete with the engines' own.
    logs = np.log10(np.maximum(np.einsum("bf,tf->bt", filters(bands), power), 1e-10))
    return np.asarray((np.maximum(logs, logs.max() - 8) + 4) / 4, np.float32)


@cache
def filters(bands: int, bins: int = _SPAN // 2 + 1) -> Floats:
    """Triangles of equal area on Slaney's scale: linear up to 1 kHz (mel 15), logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    hz = np.linspace(0, SAMPLE_RATE / 2, bins)
    triangles = [np.interp(hz, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0]) for i in range(bands)]
    return np.array(triangles, np.float32)
