"""Level and pitch of 16 kHz audio, frame by frame."""

import math

import numpy as np

from earwitness.core.records import SAMPLE_RATE, Floats

FRAME = 640  # samples per network output: 40 ms
FRAME_S = FRAME / SAMPLE_RATE
HOP = 160
USUAL_LEVEL = 0.01  # of speech in a finished recording
SILENCE = 1e-20  # power that stands in for digital silence, so that ratios stay finite
_RUMBLE_BLOCK = 80  # removing each 5 ms block's mean is a high-pass near 100 Hz


def frames_in(samples: Floats) -> int:
    """A last frame that is not full counts too."""
    return math.ceil(len(samples) / FRAME)


def frame_power(samples: Floats, size: int = FRAME) -> Floats:
    """Audible power of each whole frame of `size` samples."""
    blocks = samples[: len(samples) // size * size].reshape(-1, size // _RUMBLE_BLOCK, _RUMBLE_BLOCK)
    centred = blocks - np.einsum("fbs->fb", blocks)[..., None] / _RUMBLE_BLOCK  # several times as fast as var
    return np.asarray(np.einsum("fbs,fbs->f", centred, centred) / size)


def level(samples: Floats) -> float:
    """Mean power of the loudest tenth of the frames."""
    power = np.sort(frame_power(samples))
    if not len(power):
        return 1.0
    count = len(power) // 10 + 1
    return max(float(power[-count:].mean()), SILENCE)


def is_silent(samples: Floats) -> bool:
    """Whether there is nothing to hear: under a frame, or one value throughout."""
    if len(samples) < FRAME:
        return True
    if np.ptp(samples[::997]):  # a quick look settles nearly every case
        return False
    return not np.ptp(samples)


def at_usual_level(samples: Floats) -> Floats:
    """For networks whose features depend on the level, as Whisper's do."""
    return np.asarray(samples * (USUAL_LEVEL / level(samples)) ** 0.5)


def periodicity(samples: Floats, lowest: float, highest: float) -> tuple[Floats, Floats]:
    """Every 10 ms, the highest normalised autocorrelation at a pitch in this range, and that pitch in Hz."""
    padded = np.pad(np.diff(samples, prepend=samples[:1]) + 0.1 * samples, (FRAME - HOP) // 2)
    pieces = np.lib.stride_tricks.sliding_window_view(padded, FRAME)[::HOP]
    correlation = np.fft.irfft(np.abs(np.fft.rfft(pieces, 1024)) ** 2)
    lags = np.arange(int(SAMPLE_RATE / highest), int(SAMPLE_RATE / lowest))
    strength = (correlation[:, lags] / (1 - lags / FRAME)).max(axis=1) / (correlation[:, 0] + 1e-12)
    return strength, SAMPLE_RATE / lags[correlation[:, lags].argmax(axis=1)]  # unscaled, so shorter lags win ties


def loudest(samples: Floats, frames: int) -> Floats:
    """The stretch of at most so many frames that holds the most energy."""
    if len(samples) <= frames * FRAME:
        return samples
    first = int(np.convolve(frame_power(samples), np.ones(frames), "valid").argmax()) * FRAME
    return samples[first : first + frames * FRAME]
