"""What a speaker model hears. Training and inference both call this module."""

from functools import cache

import numpy as np

from earwitness.audio.levels import FRAME, HOP, frame_power, level
from earwitness.core.records import SAMPLE_RATE, Floats

BINS = 201
RMS = 10 ** (-30 / 20)  # of every clip that our model hears

_SPAN = 400
_HANN = np.hanning(_SPAN + 1)[:-1].astype(np.float32)
_HAMMING = np.hamming(_SPAN).astype(np.float32)
_KALDI_FFT = 512


def without_pauses(samples: Floats) -> Floats:
    """The frames that are within 25 dB of the loud ones, or next to such a frame, with those at level 1."""
    loudest = level(samples)
    loud = frame_power(samples) > loudest / 300
    kept = np.convolve(loud, np.ones(3))[1:-1] > 0
    frames = samples[: len(kept) * FRAME].reshape(-1, FRAME)
    return np.asarray(frames[kept].ravel() / np.float32(loudest**0.5))


def power_spectrogram(samples: Floats) -> Floats:
    """For our model: (steps, BINS) every 10 ms, at one level."""
    centred = samples - samples.mean()
    levelled = centred * (RMS / (centred.std() + 1e-12))
    spectra = np.fft.rfft(_frames(np.pad(levelled, _SPAN // 2)) * _HANN)
    return np.asarray(np.square(spectra.real) + np.square(spectra.imag), np.float32)


def kaldi_fbank(samples: Floats, bands: int) -> Floats:
    """For WeSpeaker's models: Kaldi's log filter banks with a Hamming window, less their mean over time."""
    frames = _frames(np.pad(samples * 32768, (0, max(0, _SPAN - len(samples)))))
    frames = frames - frames.mean(axis=1, keepdims=True)
    emphasised = frames - 0.97 * np.concatenate([frames[:, :1], frames[:, :-1]], axis=1)
    power = np.square(np.abs(np.fft.rfft(emphasised * _HAMMING, _KALDI_FFT)))
    logs = np.log(np.maximum(np.einsum("tf,bf->tb", power, _kaldi_filters(bands)), np.finfo(np.float32).eps))
    return np.asarray(logs - logs.mean(axis=0), np.float32)


def _frames(samples: Floats) -> Floats:
    return np.lib.stride_tricks.sliding_window_view(samples, _SPAN)[::HOP]


@cache
def _kaldi_filters(bands: int) -> Floats:
    """Triangles that are straight on the mel scale, from 20 Hz up."""
    mels = np.log1p(np.linspace(0, SAMPLE_RATE / 2, _KALDI_FFT // 2 + 1) / 700)
    edges = np.linspace(np.log1p(20 / 700), mels[-1], bands + 2)
    return np.array([np.interp(mels, edges[band : band + 3], [0, 1, 0]) for band in range(bands)], np.float32)
