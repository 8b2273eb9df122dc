"""What the network hears: a power spectrogram, relative to the recording's own level.

Training and inference both call this module.
"""

import numpy as np

from earwitness.audio.levels import HOP
from earwitness.core.records import SAMPLE_RATE, Floats

FFT_SIZE = 512
BINS = FFT_SIZE // 2 + 1

_SPAN = 400
_TAPER = np.pad(np.hanning(_SPAN + 1)[:-1].astype(np.float32), (0, FFT_SIZE - _SPAN))
FULL_SCALE = FFT_SIZE * float(np.square(_TAPER).sum()) / 2  # a plain STFT's power over ours, at level 1


def spectrogram(samples: Floats, reference: float) -> Floats:
    """Power as (time, BINS), four rows per frame. The rows of a sound at `reference` level sum to 1."""
    lead = (_SPAN - HOP) // 2
    return _power(np.pad(samples, (lead, FFT_SIZE - HOP - lead)), reference)


def centred_spectrogram(samples: Floats) -> Floats:
    """The power of a plain STFT whose rows are centred on multiples of HOP, as torchaudio computes it."""
    return _power(np.pad(np.pad(samples, _SPAN // 2, mode="reflect"), (0, FFT_SIZE - _SPAN)), 1 / FULL_SCALE)


def mel_filters(bands: int) -> Floats:
    """(BINS, bands) triangles on the HTK scale, from 50 Hz up."""
    mels = np.linspace(np.log1p(50 / 700), np.log1p(SAMPLE_RATE / 2 / 700), bands + 2)
    edges = 700 * np.expm1(mels)
    hz = np.linspace(0, SAMPLE_RATE / 2, BINS)
    triangles = [np.interp(hz, edges[band : band + 3], [0, 1, 0]) for band in range(bands)]
    return np.stack(triangles, axis=1).astype(np.float32)


def _power(padded: Floats, reference: float) -> Floats:
    # NumPy's FFT is twice as fast on rows that need no padding, and on as few of them as stay in the cache.
    pieces = np.lib.stride_tricks.sliding_window_view(padded, FFT_SIZE)[::HOP]
    taper = _TAPER * np.float32((reference * FULL_SCALE / FFT_SIZE) ** -0.5)
    power = np.empty((len(pieces), BINS), np.result_type(padded, np.float32))
    for first in range(0, len(pieces), 100):
        np.abs(np.fft.rfft(pieces[first : first + 100] * taper, norm="ortho"), out=power[first : first + 100])
    return np.square(power, out=power)
