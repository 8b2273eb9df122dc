"""Sounds that are simple enough to make from their physics, for classes with few recordings."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy import fft, signal

from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.mixing.effects import log_uniform

Curve = NDArray[np.float64]
Generator = np.random.Generator


def whispered(rng: Generator, speech: Floats) -> Floats:
    """The speech's formants driven by noise, with the weak low end of a whisper."""
    _, _, spectrum = signal.stft(speech, nperseg=512, noverlap=384)
    cepstrum = fft.irfft(np.log(np.abs(spectrum) ** 2 + 1e-4 * np.mean(np.abs(spectrum) ** 2) + 1e-20), axis=0)
    cepstrum[30:-29] = 0  # shorter than any pitch period, so no harmonics remain
    envelope = np.exp(fft.rfft(cepstrum, axis=0).real / 2)
    hz = np.linspace(0, SAMPLE_RATE / 2, len(envelope))[:, None]
    envelope *= (hz / np.hypot(hz, rng.uniform(500, 1500))) ** rng.uniform(1.5, 3)
    _, _, noise = signal.stft(rng.standard_normal(len(speech), np.float32), nperseg=512, noverlap=384)
    return np.asarray(signal.istft(envelope * noise, nperseg=512, noverlap=384)[1][: len(speech)], np.float32)


def _time(seconds: float) -> Curve:
    return np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE


def _wander(rng: Generator, t: Curve, per_second: float) -> Curve:
    """A random curve of unit spread."""
    knots = int(t[-1] * per_second) + 2
    return np.asarray(np.interp(t, np.linspace(0, t[-1], knots), rng.standard_normal(knots)))


def _tone(rng: Generator, hz: Curve, partials: int, slope: float) -> Curve:
    """Harmonics with random strengths that fall as 1 / n ** slope, read from a one-period table."""
    numbers = np.arange(1, min(partials, int(7800 / hz.max())) + 1)
    strengths = rng.lognormal(0, 0.6, len(numbers)) / numbers**slope
    table = fft.irfft(np.r_[0, strengths * np.exp(2j * np.pi * rng.random(len(numbers)))], 8192)
    return np.asarray(table[(np.cumsum(hz) * 8192 / SAMPLE_RATE).astype(int) % 8192] / table.std())


def _pulses(t: Curve, on: float, off: float, ramp: float = 0.005) -> Curve:
    phase = t % (on + off)
    return np.clip(np.minimum(phase, on - phase) / ramp, 0, 1)


def _whistle(rng: Generator) -> Curve:
    t = _time(rng.uniform(0.4, 3))
    if rng.random() < 0.3:  # a referee's, whose pea trills
        trill = np.sin(2 * np.pi * rng.uniform(25, 60) * t)
        hz = rng.uniform(2200, 3600) * (1 + 0.03 * trill + 0.01 * _wander(rng, t, 5))
        loudness = 1 + 0.5 * trill
    else:
        hz = log_uniform(rng, 900, 2400) * np.exp(
            0.18 * _wander(rng, t, rng.uniform(1.5, 6)) + 0.006 * _wander(rng, t, 50)
        )
        loudness = _pulses(t, rng.uniform(0.25, 1.5), rng.uniform(0.02, 0.2), 0.06) * np.exp(0.3 * _wander(rng, t, 12))
    return (_tone(rng, hz, 3, 5) + rng.uniform(0.01, 0.1) * rng.standard_normal(len(t))) * loudness


def _siren(rng: Generator) -> Curve:
    t = _time(rng.uniform(3, 6))
    style = rng.integers(3)  # wail, yelp, two-tone
    phase = 2 * np.pi * (t / (rng.uniform(2.5, 6), rng.uniform(0.2, 0.5), rng.uniform(0.8, 2))[style] + rng.random())
    sweep = np.sign(np.sin(phase)) * 0.4 if style == 2 else signal.sawtooth(phase, rng.uniform(0.3, 0.7))
    hz = rng.uniform(500, 1100) * (1 + rng.uniform(0.25, 0.4) * sweep)
    return _tone(rng, hz, 6, rng.uniform(1, 2.5)) * np.exp(0.3 * _wander(rng, t, 8))


def _beep(rng: Generator) -> Curve:
    on, off = log_uniform(rng, 0.08, 0.9), log_uniform(rng, 0.05, 0.7)
    t = _time(min(4.0, (on + off) * rng.integers(1, 6) - off))
    return _tone(rng, np.full(len(t), log_uniform(rng, 700, 4000)), 5, rng.uniform(1.5, 6)) * _pulses(t, on, off)


def _phone_ring(rng: Generator) -> Curve:
    on, off = ((0.4, 0.2), (rng.uniform(0.8, 2), rng.uniform(0.4, 0.9)))[rng.integers(2)]
    t = _time((on + off) * rng.integers(1, 3) + on)
    warble = np.sin(2 * np.pi * rng.uniform(9, 22) * t) > 0
    hz = log_uniform(rng, 600, 1800) * (1 + rng.uniform(0.15, 0.35) * warble)
    return _tone(rng, hz, 7, rng.uniform(0.7, 2)) * _pulses(t, on, off)


def _buzzer(rng: Generator) -> Curve:
    t = _time(rng.uniform(0.4, 2.5))
    hz = log_uniform(rng, 90, 400) * (1 + 0.001 * _wander(rng, t, 40))
    return _tone(rng, hz, 80, rng.uniform(0.2, 0.9)) * _pulses(t, t[-1], 1)


def _phone_vibrate(rng: Generator) -> Curve:
    on, off = rng.uniform(0.25, 1.1), rng.uniform(0.15, 0.8)
    t = _time((on + off) * rng.integers(1, 3) + on)
    spin = _pulses(t, on, off, rng.uniform(0.03, 0.1))
    hz = rng.uniform(130, 240) * (0.75 + 0.25 * spin + 0.005 * _wander(rng, t, 30))
    return _tone(rng, hz, 20, rng.uniform(1, 2)) * spin * np.exp(0.15 * _wander(rng, t, 60))


# class: (maker, the share of that class's examples that it supplies)
MAKERS: dict[str, tuple[Callable[[Generator], Curve], float]] = {
    "whistle": (_whistle, 0.4),
    "siren": (_siren, 0.15),
    "beep": (_beep, 0.15),
    "phone_ring": (_phone_ring, 0.15),
    "buzzer": (_buzzer, 0.9),
    "phone_vibrate": (_phone_vibrate, 0.9),
}
