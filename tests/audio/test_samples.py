"""Channel layouts, wild values, and what programs hand over."""

import io
import os

import numpy as np
import pytest
import soundfile

from earwitness.audio import Recording, load_audio
from earwitness.audio.recording import check_rereadable
from earwitness.errors import AudioError

from media import read, tone, write


def strength(samples, hz):
    return np.abs(np.fft.rfft(samples[8000:24_000]))[hz] / 8000


@pytest.mark.parametrize(
    ("name", "codec", "channels"),
    [
        ("a.mka", "ac3", 6),
        ("a.mka", "pcm_s16le", 6),
        ("a.mka", "pcm_s16le", 8),
        ("a.m4a", "aac", 6),
        ("a.flac", "flac", 8),
        ("a.wav", "pcm_s24le", 6),
    ],
)
def test_dialogue_in_the_centre_stands_over_the_other_channels(tmp_path, name, codec, channels):
    mix = np.tile(tone(2, 48_000, 1000), (channels, 1))
    mix[2] = tone(2, 48_000, 440)
    mix[3] = 0
    mix[4] *= -1
    samples, warnings = read(write(tmp_path / name, mix, rate=48_000, codec=codec))
    assert 5 < strength(samples, 440) / strength(samples, 1000) < 12
    assert not warnings


def test_a_recorders_unnamed_channels_count_alike(tmp_path):
    pitches = range(300, 900, 100)
    soundfile.write(tmp_path / "a.wav", np.stack([tone(2, hz=hz) for hz in pitches], axis=1), 16_000)
    samples = load_audio(tmp_path / "a.wav")
    assert [strength(samples, hz) for hz in pitches] == pytest.approx([0.05] * 6, abs=1e-3)


@pytest.mark.parametrize("rate", [16_000, 44_100])
@pytest.mark.parametrize(
    ("places", "value"),
    [([5000], 1e6), ([0, -1], -3e38), (range(70, 40_000, 997), 50), (range(900, 910), 1e3), (range(900, 2000), 1e9)],
)
def test_wild_samples_count_as_silence(tmp_path, rate, places, value):
    sound, silenced = tone(3, rate), tone(3, rate)
    sound[list(places)] = value
    silenced[list(places)] = 0
    soundfile.write(tmp_path / "a.wav", np.stack([sound, sound], axis=1), rate, "FLOAT")
    soundfile.write(tmp_path / "b.wav", sound, rate, "DOUBLE")
    for source in (sound, tmp_path / "a.wav", tmp_path / "b.wav"):
        samples, warnings = read(source, sample_rate=rate)
        np.testing.assert_allclose(samples, load_audio(silenced, sample_rate=rate), atol=1e-5)
        assert "far beyond" in warnings


@pytest.mark.parametrize("gain", [30, 2**15, 2**31])
def test_audio_over_full_scale_is_not_wild(talk_samples, gain):
    clap = np.random.default_rng(0).normal(0, 0.3, 400) * np.exp(-np.arange(400) / 100)
    sound = (gain * np.concatenate([np.zeros(31_700), clap, np.zeros(40_000), talk_samples])).astype(np.float32)
    samples, warnings = read(sound)
    assert np.array_equal(samples, sound)
    assert not warnings


def test_one_wild_sample_hides_no_event(detector, talk_samples):
    spiked = talk_samples.copy()
    spiked[10_000] = 1e6
    assert [event["label"] for event in detector.detect(spiked)] == ["siren", "music"]


@pytest.mark.parametrize("bits", [16, 32, 64])
def test_python_integers_are_scaled_by_the_depth_that_holds_them(bits):
    integers = (tone(1).astype(float) * 2.0 ** (bits - 1)).astype(np.int64)
    for source in (integers, integers.tolist()):
        np.testing.assert_allclose(load_audio(source), tone(1), atol=1e-4)


def test_tensors(detector):
    torch = pytest.importorskip("torch")
    plain = torch.from_numpy(tone(1))
    for tensor in (plain[None], plain.bfloat16(), plain.half(), plain.clone().requires_grad_(), (plain * 32768).long()):
        np.testing.assert_allclose(load_audio(tensor), tone(1), atol=2e-3)
        assert detector.stream().feed(tensor.flatten()) == []


def test_a_files_bytes_and_file_objects(talk, talk_samples):
    written = io.BytesIO()
    written.write(talk.read_bytes())
    with talk.open("rb") as file:
        for source in (talk.read_bytes(), bytearray(talk.read_bytes()), written, file, file):
            recording = Recording(source)
            assert np.array_equal(np.concatenate(list(recording.again())), talk_samples)
            assert recording.file is None


def test_a_file_object_that_cannot_seek_is_read_once(tmp_path):
    reading, writing = os.pipe()
    os.write(writing, write(tmp_path / "a.wav", tone(0.1)).read_bytes())
    os.close(writing)
    with open(reading, "rb") as pipe:
        with pytest.raises(AudioError, match="more than once"):
            check_rereadable(pipe)
        assert len(load_audio(pipe)) == 1600


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (b"", "no bytes"),
        (b"<html></html>", "not an audio"),
        (io.StringIO("a"), "open as text"),
        ([[0.1, 0.2], [0.3]], "cannot be read as samples"),
        ({"array": [0.0], "sampling_rate": 8000}, "got a dict"),
        (None, "got a NoneType"),
        (["a.wav"], "expected numbers"),
        (np.zeros(9, complex), "complex"),
    ],
)
def test_what_is_no_audio_says_why(source, message):
    with pytest.raises(AudioError, match=message):
        load_audio(source)
