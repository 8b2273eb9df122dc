"""Laughter as it is in conversation: quick, short, and in the voice of the words round it."""

import numpy as np
from scipy import ndimage, signal

from earwitness.audio.levels import HOP, frame_power
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.mixing.effects import log_uniform
from earwitness.corpus.mixing.synthesis import Curve, whispered

GRAIN = 2560  # samples of a vowel that a pulse is made from


def breathy(rng: np.random.Generator, laugh: Floats) -> Floats:
    """The same pulses of air, with little or none of the voice."""
    air = whispered(rng, laugh)
    voice = log_uniform(rng, 0.02, 0.7) * air.std() / (laugh.std() + 1e-20)
    return np.asarray(air + voice * laugh, np.float32)


def chuckle(rng: np.random.Generator, speech: Floats) -> Floats:
    """Two to six pulses of the loudest vowel in this speech, each after a puff of air, falling in pitch."""
    padded = np.pad(speech, GRAIN)
    middle = int(ndimage.uniform_filter1d(frame_power(padded, HOP), 9).argmax()) * HOP
    vowel = padded[max(0, middle - GRAIN // 2) :][:GRAIN]
    period = SAMPLE_RATE / rng.uniform(4.5, 8)
    pitch = rng.uniform(1, 1.35)
    voicing = rng.uniform(0.3, 0.55)  # the share of a period
    aspiration = log_uniform(rng, 0.05, 0.8)
    strength = 1.0
    pulses = []
    for _ in range(rng.integers(2, 7)):
        length = int(period * rng.uniform(0.85, 1.15))
        phase = np.linspace(0, 1, length)
        steps = np.cumsum(pitch * (1 - rng.uniform(0, 0.25) * phase) + rng.normal(0, 0.1, length))
        voice = np.interp(GRAIN / 2 + steps - steps[int(length * (0.3 + voicing / 2))], np.arange(GRAIN), vowel, 0, 0)
        air: Curve = whispered(rng, np.resize(vowel, length)).astype(float)
        air *= aspiration * vowel.std() / (air.std() + 1e-20)
        pulses.append(strength * (voice * _swell((phase - 0.3) / voicing) + air * _swell(phase)))
        pitch *= rng.uniform(0.92, 1.02)
        strength *= rng.uniform(0.65, 1.1)
    laugh = np.concatenate(pulses)
    if rng.random() < 0.3:  # through the nose, with the mouth shut
        laugh = signal.sosfilt(signal.butter(1, rng.uniform(200, 500), fs=SAMPLE_RATE, output="sos"), laugh)
    return np.asarray(laugh, np.float32)


def _swell(phase: Curve) -> Curve:
    """A quick rise and a slow fall between the phases 0 and 1."""
    return np.asarray(np.sin(np.pi * np.clip(phase, 0, 1) ** 0.6) ** 2)
