from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from earwitness.audio import levels
from earwitness.corpus.manifest import Row
from earwitness.corpus.mixing import effects, noises, synthesis
from earwitness.corpus.mixing.bank import Bank, output_names
from earwitness.corpus.mixing.clip import UNKNOWN, Clip
from earwitness.corpus.mixing.mixer import Mixer
from earwitness.corpus.mixing.sampler import Sampler
from earwitness.detect import features

from media import tone


def test_examples_are_seeded_whole_and_finite(bank):
    mixer = Mixer(bank)
    for seed in range(150):
        clip = mixer.example((seed,), 64)
        assert (clip.samples.shape, clip.targets.shape) == ((64 * 640,), (64, 56))
        assert np.isfinite(clip.samples).all()
        assert set(np.unique(clip.targets)) <= {0, UNKNOWN, 1}
    assert np.array_equal(clip.samples, mixer.example((149,), 64).samples)


def test_targets_lie_where_the_sound_is(bank):
    mixer, hits, labelled = Mixer(bank, augment=False), 0, 0
    for seed in range(60):
        clip = mixer.example((seed,), 96)
        power = features.spectrogram(clip.samples, 1.0).reshape(96, 4, -1).mean(axis=1)
        heard = power[:, 215:233].max(axis=1) > 30 * power[:, 240:250].mean(axis=1)
        target = clip.targets[:, bank.column["insect"]] == 1
        hits, labelled = hits + (heard & target).sum(), labelled + (heard | target).sum()
    assert hits / labelled > 0.85


@pytest.mark.parametrize("speed", range(16, 25))
def test_targets_follow_a_speed_change(speed):
    clip = Clip.unlabelled(np.pad(tone(1), 32_000), 1)
    clip.targets[50:75] = 1
    changed = clip.at_speed(speed)
    assert ((levels.frame_power(changed.samples) > 0.02) != changed.targets[:, 0]).sum() <= 1


@pytest.mark.parametrize("seed", range(6))
def test_a_codec_changes_the_sound_but_not_its_time(talk_samples, seed):
    speech = talk_samples[:32_000]
    heard = effects.compress(np.random.default_rng(seed), speech)
    assert len(heard) == len(speech)
    assert abs(signal.correlate(heard, speech).argmax() - len(speech) + 1) <= 4
    assert not np.allclose(heard, speech, atol=1e-4)


def test_only_what_a_timed_source_marks_is_a_negative(manifest):
    row = Row(str(manifest.with_name("0.wav")), "train", "strong", labels=["sigh"], events=[("sigh", 1, 2)], lang="zh")
    bank = Bank([replace(row, complete_for=["horn"])], output_names([row]), manifest.parent / "cache")
    targets = bank.kinds["strong"].sounds[0].clip.targets
    columns = [bank.column[name] for name in ("sigh", "laugh", "horn", "music", "speech")]
    assert targets[[10, 37]][:, columns].tolist() == [
        [UNKNOWN, UNKNOWN, 0, UNKNOWN, UNKNOWN],
        [1, 0, 0, UNKNOWN, UNKNOWN],
    ]


def test_sounds_in_speech_are_marked_and_doubts_are_left_out(manifest):
    unsure = [("music", 0, 1)]
    row = Row(str(manifest.with_name("0.wav")), "train", "speech", events=[("laugh", 1, 2)], unsure=unsure)
    bank = Bank([row], output_names([row]), manifest.parent / "cache")
    targets = bank.kinds["speech"].sounds[0].clip.targets
    columns = [bank.column[name] for name in ("laugh", "burst", "music", "snore")]
    assert targets[[10, 37, 60]][:, columns].tolist() == [[0, 0, UNKNOWN, 0], [1, 1, 0, 0], [0, 0, 0, 0]]
    assert targets[25:50, bank.column["speech"]].max() == UNKNOWN


def test_a_ringtone_is_no_negative_for_music(manifest):
    row = Row(str(manifest.with_name("1.wav")), "train", "event", labels=["phone_ring"])
    bank = Bank([row], output_names([row]), manifest.parent / "cache")
    during = bank.classes["phone_ring"].sounds[0].clip.targets[22]
    assert during[[bank.column[name] for name in ("phone_ring", "music", "bell")]].tolist() == [1, UNKNOWN, 0]


@pytest.mark.parametrize("seed", range(10))
def test_a_laugh_is_cut_short_between_its_pulses(bank, seed):
    laugh = Clip.unlabelled(np.tile(np.pad(tone(0.12), (0, 1280)), 12), len(bank.column))
    laugh.targets[:, bank.column["laugh"]] = 1
    brief = Sampler(bank, np.random.default_rng(seed), augment=True).pulses(laugh)
    power = levels.frame_power(brief.samples)
    assert 3 <= len(brief) <= 28
    assert power[-1] < power.max() / 100


@pytest.mark.parametrize("label", synthesis.MAKERS)
def test_synthetic_sounds_are_audible_and_finite(label):
    maker, _ = synthesis.MAKERS[label]
    for seed in range(8):
        sound = maker(np.random.default_rng(seed))
        assert np.isfinite(sound).all()
        assert levels.level(sound.astype(np.float32)) > 1e-4


@pytest.mark.parametrize("seed", range(5))
def test_wind_is_low_and_follows_the_flow(seed):
    wind = noises.wind(np.random.default_rng(seed), np.repeat(np.float32([0, 1, 0]), 20))
    hz, power = signal.welch(wind, 16_000)
    assert power[hz < 1000].sum() > 0.8 * power.sum()
    assert not wind[: 19 * 640].any()
