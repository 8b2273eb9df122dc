import numpy as np
import pytest

from earwitness.audio import Recording
from earwitness.audio.channels import distinct_channels

from media import write


def distinct(source):
    return distinct_channels(lambda channel: Recording(source, channel=channel))


@pytest.mark.parametrize(("ending", "codec"), [("wav", "pcm_s16le"), ("mp3", "mp3")])
def test_a_quieter_later_noisier_copy_is_the_same_channel(tmp_path, talk_samples, ending, codec):
    noise = np.random.default_rng(0).normal(0, 1e-3, len(talk_samples))
    channels = [talk_samples, -0.6 * np.roll(talk_samples, 9) + noise]
    assert distinct(write(tmp_path / f"a.{ending}", channels, codec=codec)) == [0]


def test_one_word_that_only_a_channel_has_keeps_it_apart(talk_samples):
    long = np.tile(np.pad(talk_samples, (0, 16_000)), 20)
    other = long.copy()
    other[242_000:248_000] += 0.3 * talk_samples[8000:14_000]
    assert distinct(np.stack([long, other, long])) == [0, 1]


def test_two_microphones_that_hear_each_other_stay_two(talk_samples):
    first, second = np.pad(talk_samples[:40_000], (0, 40_000)), np.pad(talk_samples[160_000:200_000], (40_000, 0))
    assert distinct(np.stack([first + 0.5 * second, second + 0.5 * first])) == [0, 1]
