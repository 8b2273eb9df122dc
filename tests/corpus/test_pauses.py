import numpy as np
import pytest
from scipy import signal

from earwitness.corpus.mixing import pauses

RATE = 16_000


def vowel(seconds):
    t = np.arange(int(seconds * RATE)) / RATE
    sound = sum(np.sin(2 * np.pi * 130 * n * t) / n for n in range(1, 20))
    return sound / sound.std()


def noise(seconds, db, band):
    white = np.random.default_rng(0).standard_normal(int(seconds * RATE))
    sound = signal.sosfilt(signal.butter(4, band, "bandpass", fs=RATE, output="sos"), white)
    return sound / sound.std() * 10 ** (db / 20)


def quiet(seconds):
    return np.zeros(int(seconds * RATE))


def analyse(*parts, gain=0.1):
    samples = np.concatenate(parts)
    samples += np.random.default_rng(1).normal(0, 1e-3, len(samples))
    return pauses.analyse((gain * samples).astype(np.float32))


@pytest.mark.parametrize("gain", [0.001, 0.1])
def test_an_inhale_before_a_phrase_is_a_breath_at_any_gain(gain):
    found = analyse(vowel(1), quiet(0.4), noise(0.4, -30, (800, 3000)), quiet(0.2), vowel(1), gain=gain)
    assert np.flatnonzero(found.breath)[[0, -1]] == pytest.approx([35, 44], abs=1)
    assert found.speech[:25].all() and found.speech[50:].all()
    assert not found.speech[28:47].any()


def test_a_silent_pause_is_neither_speech_nor_breath_nor_in_doubt():
    found = analyse(vowel(1), quiet(1), vowel(1))
    assert not (found.speech | found.breath | found.doubtful)[28:47].any()


def test_a_short_gap_belongs_to_the_phrase():
    assert analyse(vowel(1), quiet(0.12), vowel(1)).speech.all()


def test_a_hiss_is_speech():
    found = analyse(vowel(1), quiet(0.4), noise(0.4, -20, (4500, 7500)), quiet(0.2), vowel(1))
    assert found.speech[36:44].all()
    assert not found.breath.any()


def test_a_noise_that_no_phrase_follows_is_left_in_doubt():
    found = analyse(vowel(1), quiet(0.4), noise(0.4, -30, (800, 3000)), quiet(1.2))
    assert found.doubtful[36:44].all()
    assert not found.breath.any()
