"""What the network hears: a power spectrogram, relative to the recording's own level.

Training and inference both call this module.
"""

import numpy as np

from earwitness.records import SAMPLE_RATE, Floats

FRAME = 640  # samples per network output: 40 ms
FRAME_S = FRAME / SAMPLE_RATE
HOP = 160
FFT_SIZE = 512
BINS = FFT_SIZE // 2 + 1
SILENCE = 1e-20  # power that stands in for digital silence, so that ratios stay finite

_SPAN = 400
_TAPER = np.hanning(_SPAN + 1)[:-1].astype(np.float32)
_RUMBLE_BLOCK = 80  # removing each 5 ms block's mean is a high-pass near 100 Hz


def frame_power(samples: Floats, size: int = FRAME) -> Floats:
    """Audible power of each whole frame of `size` samples."""
    blocks = samples[: len(samples) // size * size].reshape(-1, size // _RUMBLE_BLOCK, _RUMBLE_BLOCK)
    return np.asarray(blocks.var(axis=2).mean(axis=1))


def level(samples: Floats) -> float:
    """Mean power of the loudest tenth of the frames."""
    power = np.sort(frame_power(samples))
    return max(float(power[-(len(power) // 10 + 1) :].mean()), SILENCE) if len(power) else 1.0


def spectrogram(samples: Floats, reference: float) -> Floats:
    """Power as (time, BINS), four rows per frame. The rows of a sound at `reference` level sum to 1."""
    padded = np.pad(samples, (_SPAN - HOP) // 2)
    pieces = np.lib.stride_tricks.sliding_window_view(padded, _SPAN)[::HOP]
    gain = np.float32((reference * float(np.square(_TAPER).sum()) / 2) ** -0.5)
    spectrum = np.fft.rfft(pieces * (_TAPER * gain), FFT_SIZE, norm="ortho")
    return np.square(np.abs(spectrum))
