"""Noise that microphones pick up, and that is in no class."""

import numpy as np
from scipy import signal

from earwitness.audio.levels import FRAME, FRAME_S
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.mixing.effects import log_uniform, per_sample


def coloured(rng: np.random.Generator, length: int) -> Floats:
    """From white to brown, sometimes with mains hum."""
    pole = 1 - log_uniform(rng, 0.02, 1.0)
    noise = signal.lfilter([1], [1, -pole], rng.standard_normal(length, np.float32))
    if rng.random() < 0.15:
        harmonics = np.arange(1, 9)[:, None]
        mains = rng.choice([50, 60])
        phase = 2 * np.pi * mains * np.arange(SAMPLE_RATE // 10) / SAMPLE_RATE
        hum = (rng.random((8, 1)) ** 3 * np.sin(harmonics * phase)).sum(axis=0)
        noise += np.resize(hum, length) * noise.std() * log_uniform(rng, 0.5, 5)
    return np.asarray(noise, np.float32)


def drone(rng: np.random.Generator, length: int) -> Floats:
    """The swelling low noise of ventilation, or of air and clothes on a microphone."""
    sections = signal.butter(2, log_uniform(rng, 40, 250), fs=SAMPLE_RATE, output="sos")
    knots = 2 + int(length / SAMPLE_RATE * log_uniform(rng, 0.7, 15))
    swell = np.interp(np.arange(length), np.linspace(0, length, knots), rng.lognormal(0, rng.uniform(0.2, 1.1), knots))
    return np.asarray(signal.sosfilt(sections, rng.standard_normal(length, np.float32)) * swell, np.float32)


def thump(rng: np.random.Generator) -> Floats:
    """A thump of a hand or of breath on the microphone."""
    length = int(SAMPLE_RATE * rng.uniform(0.1, 0.6))
    pole = 1 - log_uniform(rng, 0.01, 0.05)
    push = rng.standard_normal(length) * np.exp(-np.linspace(0, 8, length))
    return np.asarray(signal.lfilter([1], np.poly([pole, pole]), push), np.float32)


def breathing(rng: np.random.Generator, frames: int) -> Floats:
    """The flow of air in each frame, as someone breathes out every few seconds."""
    flow = np.zeros(frames, np.float32)
    period = rng.uniform(1.5, 5) / FRAME_S
    for start in np.arange(-rng.random() * period, frames, period):
        phase = np.clip((np.arange(frames) - start) / (period * rng.uniform(0.15, 0.7)), 0, 1)
        flow += np.sin(np.pi * phase ** rng.uniform(0.5, 1)).clip(0) ** 2 * rng.lognormal(0, 0.5)
    return flow + np.float32(log_uniform(rng, 0.001, 0.3))


def wind(rng: np.random.Generator, flow: Floats) -> Floats:
    """The low, gusty roar of air on a microphone, from its flow in each frame. The strongest gusts crackle."""
    length = len(flow) * FRAME
    order = int(rng.integers(1, 4))
    sections = signal.butter(order, log_uniform(rng, 30, 130) * order, fs=SAMPLE_RATE, output="sos")
    gusts = flow * rng.lognormal(0, rng.uniform(0.2, 0.8), len(flow)).astype(np.float32)
    roar = signal.sosfilt(sections, rng.standard_normal(length, np.float32)) * per_sample(gusts, length)
    if rng.random() < 0.5:  # it may flutter, much as a snore does
        knots = rng.lognormal(0, rng.uniform(0.3, 0.9), len(flow) * int(rng.integers(2, 5)))
        roar *= np.interp(np.arange(length), np.linspace(0, length, len(knots)), knots)
    if rng.random() < 0.4:
        roar = np.tanh(roar * rng.uniform(1, 6) / (np.abs(roar).max() + 1e-20))
    return np.asarray(roar, np.float32)
