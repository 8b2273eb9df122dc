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
USUAL_LEVEL = 0.01  # of speech in a finished recording
SILENCE = 1e-20  # power that stands in for digital silence, so that ratios stay finite

_SPAN = 400
_TAPER = np.pad(np.hanning(_SPAN + 1)[:-1].astype(np.float32), (0, FFT_SIZE - _SPAN))
FULL_SCALE = FFT_SIZE * float(np.square(_TAPER).sum()) / 2  # a plain STFT's power over ours, at level 1
_RUMBLE_BLOCK = 80  # removing each 5 ms block's mean is a high-pass near 100 Hz


def frame_power(samples: Floats, size: int = FRAME) -> Floats:
    """Audible power of each whole frame of `size` samples."""
    blocks = samples[: len(samples) // size * size].reshape(-1, size // _RUMBLE_BLOCK, _RUMBLE_BLOCK)
    centred = blocks - np.einsum("fbs->fb", blocks)[..., None] / _RUMBLE_BLOCK  # several times as fast as var
    return np.asarray(np.einsum("fbs,fbs->f", centred, centred) / size)


def level(samples: Floats) -> float:
    """Mean power of the loudest tenth of the frames."""
    power = np.sort(frame_power(samples))
    return max(float(power[-(len(power) // 10 + 1) :].mean()), SILENCE) if len(power) else 1.0


def is_silent(samples: Floats) -> bool:
    """Whether there is nothing to hear: under a frame, or one value throughout."""
    return len(samples) < FRAME or not (np.ptp(samples[::997]) or np.ptp(samples))


def at_usual_level(samples: Floats) -> Floats:
    """For networks whose features depend on the level, as Whisper's do."""
    return np.asarray(samples * (USUAL_LEVEL / level(samples)) ** 0.5)


def spectrogram(samples: Floats, reference: float) -> Floats:
    """Power as (time, BINS), four rows per frame. The rows of a sound at `reference` level sum to 1."""
    lead = (_SPAN - HOP) // 2
    return _power(np.pad(samples, (lead, FFT_SIZE - HOP - lead)), reference)


def centred_spectrogram(samples: Floats) -> Floats:
    """The power of a plain STFT whose rows are centred on multiples of HOP, as torchaudio computes it."""
    return _power(np.pad(np.pad(samples, _SPAN // 2, mode="reflect"), (0, FFT_SIZE - _SPAN)), 1 / FULL_SCALE)


def periodicity(samples: Floats, lowest: float, highest: float) -> tuple[Floats, Floats]:
    """Every 10 ms, the highest normalised autocorrelation at a pitch in this range, and that pitch in Hz."""
    padded = np.pad(np.diff(samples, prepend=samples[:1]) + 0.1 * samples, (FRAME - HOP) // 2)
    pieces = np.lib.stride_tricks.sliding_window_view(padded, FRAME)[::HOP]
    correlation = np.fft.irfft(np.abs(np.fft.rfft(pieces, 1024)) ** 2)
    lags = np.arange(int(SAMPLE_RATE / highest), int(SAMPLE_RATE / lowest))
    strength = (correlation[:, lags] / (1 - lags / FRAME)).max(axis=1) / (correlation[:, 0] + 1e-12)
    return strength, SAMPLE_RATE / lags[correlation[:, lags].argmax(axis=1)]  # unscaled, so shorter lags win ties


def _power(padded: Floats, reference: float) -> Floats:
    # NumPy's FFT is twice as fast on rows that need no padding, and on as few of them as stay in the cache.
    pieces = np.lib.stride_tricks.sliding_window_view(padded, FFT_SIZE)[::HOP]
    taper = _TAPER * np.float32((reference * FULL_SCALE / FFT_SIZE) ** -0.5)
    power = np.empty((len(pieces), BINS), np.result_type(padded, np.float32))
    for first in range(0, len(pieces), 100):
        np.abs(np.fft.rfft(pieces[first : first + 100] * taper, norm="ortho"), out=power[first : first + 100])
    return np.square(power, out=power)
