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
    power = np.abs(spectrum) ** 2
    cepstrum = fft.irfft(np.log(power + 1e-4 * power.mean() + 1e-20), axis=0)
    cepstrum[30:-29] = 0  # shorter than any pitch period, so no harmonics remain
    envelope = np.exp(fft.rfft(cepstrum, axis=0).real / 2)
    hz = np.linspace(0, SAMPLE_RATE / 2, len(envelope))[:, None]
    envelope *= (hz / np.hypot(hz, rng.uniform(500, 1500))) ** rng.uniform(1.5, 3)
    _, _, noise = signal.stft(rng.standard_normal(len(speech), np.float32), nperseg=512, noverlap=384)
    _, whisper = signal.istft(envelope * noise, nperseg=512, noverlap=384)
    return np.asarray(whisper[: len(speech)], np.float32)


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
    periods = {"wail": rng.uniform(2.5, 6), "yelp": rng.uniform(0.2, 0.5), "two-tone": rng.uniform(0.8, 2)}
    style = rng.choice(list(periods))
    phase = 2 * np.pi * (t / periods[style] + rng.random())
    sweep = np.sign(np.sin(phase)) * 0.4 if style == "two-tone" else signal.sawtooth(phase, rng.uniform(0.3, 0.7))
    hz = rng.uniform(500, 1100) * (1 + rng.uniform(0.25, 0.4) * sweep)
    return _tone(rng, hz, 6, rng.uniform(1, 2.5)) * np.exp(0.3 * _wander(rng, t, 8))


def _beep(rng: Generator) -> Curve:
    on, off = log_uniform(rng, 0.08, 0.9), log_uniform(rng, 0.05, 0.7)
    t = _time(min(4.0, (on + off) * rng.integers(1, 6) - off))
    return _tone(rng, np.full(len(t), log_uniform(rng, 700, 4000)), 5, rng.uniform(1.5, 6)) * _pulses(t, on, off)


def _phone_ring(rng: Generator) -> Curve:
    if rng.random() < 0.4:  # the double ring
        on, off = 0.4, 0.2
    else:
        on, off = rng.uniform(0.8, 2), rng.uniform(0.4, 1.5)
    t = _time((on + off) * rng.integers(1, 3) + on)
    ringing = _pulses(t, on, off)
    if rng.random() < 0.45:
        return _gongs(rng, t, ringing)
    notes = log_uniform(rng, 500, 2200) * (1 + rng.uniform(0.1, 0.35) * np.arange(rng.choice([2, 2, 3])))
    hz = notes[(t * log_uniform(rng, 14, 50)).astype(int) % len(notes)]
    return _tone(rng, hz, 9, rng.uniform(0.3, 2)) * ringing


def _gongs(rng: Generator, t: Curve, ringing: Curve) -> Curve:
    """An old telephone, whose clapper strikes two bells in turn."""
    sound = np.zeros(len(t))
    period = int(SAMPLE_RATE / rng.uniform(16, 30))
    lowest = log_uniform(rng, 700, 1800)
    for offset, pitch in ((0, lowest), (period // 2, lowest * rng.uniform(1.03, 1.3))):
        strikes = np.zeros(len(t))
        strikes[offset::period] = ringing[offset::period] * rng.uniform(0.5, 1, len(strikes[offset::period]))
        modes = pitch * np.arange(1, 7) ** rng.uniform(1.1, 1.5) * rng.uniform(0.95, 1.05, 6)
        for hz in modes[modes < 7800]:
            radius = np.exp(-1 / (SAMPLE_RATE * log_uniform(rng, 0.04, 0.4)))
            poles = [1, -2 * radius * np.cos(2 * np.pi * hz / SAMPLE_RATE), radius**2]
            sound += rng.lognormal(0, 0.7) * signal.lfilter([1, 0, -1], poles, strikes)
    return sound


def _resonant_noise(rng: Generator, length: int, low: float, high: float) -> Curve:
    """Noise in a band, with uneven peaks."""
    hz = fft.rfftfreq(length, 1 / SAMPLE_RATE)
    peaks = np.exp(np.interp(hz, np.linspace(0, SAMPLE_RATE / 2, 18), rng.normal(0, 0.6, 18)))
    band = (hz / np.hypot(hz, low)) ** 3 * (high / np.hypot(hz, high)) ** 3
    return np.asarray(fft.irfft(fft.rfft(rng.standard_normal(length)) * peaks * band, length))


def _sniff(rng: Generator) -> Curve:
    """Air drawn through the nose, once or twice: a high hiss that swells and stops short."""
    swell = np.linspace(0, 1, int(SAMPLE_RATE * rng.uniform(0.16, 0.55)))
    loudness = np.sin(np.pi * swell ** rng.uniform(1, 2.5)).clip(0) ** rng.uniform(0.7, 1.5)
    if rng.random() < 0.2:
        loudness = np.r_[loudness[::2], np.zeros(int(SAMPLE_RATE * rng.uniform(0.03, 0.12))), loudness[::2]]
    t = np.arange(len(loudness)) / SAMPLE_RATE
    flutter = np.exp(rng.uniform(0, 0.5) * _wander(rng, t, 120))
    return np.asarray(
        _resonant_noise(rng, len(t), rng.uniform(1500, 4000), rng.uniform(4500, 12000)) * loudness * flutter
    )


def _claps(rng: Generator) -> Curve:
    """A few people clapping."""
    t = _time(rng.uniform(1.2, 4))
    sound = np.zeros(len(t))
    for _ in range(rng.integers(1, 7)):
        gaps = rng.uniform(0.18, 0.45) * rng.normal(1, 0.07, 25)
        starts = (SAMPLE_RATE * (np.cumsum(gaps) - rng.random() * gaps[0])).astype(int)
        hits = np.zeros(len(t))
        hits[starts[starts < len(t)]] = rng.lognormal(0, 0.3, np.count_nonzero(starts < len(t)))
        decay = np.exp(-1 / (SAMPLE_RATE * rng.uniform(0.003, 0.01)))
        hands = _resonant_noise(rng, len(t), rng.uniform(400, 1400), rng.uniform(1800, 6000))
        sound += rng.lognormal(0, 0.5) * hands * signal.lfilter([1], [1, -decay], hits)
    return sound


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
    "phone_ring": (_phone_ring, 0.65),
    "sniff": (_sniff, 0.25),
    "applause": (_claps, 0.25),
    "buzzer": (_buzzer, 0.9),
    "phone_vibrate": (_phone_vibrate, 0.9),
}
