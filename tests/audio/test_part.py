import numpy as np
import pytest

from earwitness.audio import Recording, load_audio
from earwitness.audio.original import Original
from earwitness.audio.track import Track
from earwitness.audio.writer import write_audio
from earwitness.errors import AudioError

SECONDS = 12
FORMATS = [
    ("a.wav", 44_100, None, 0),
    ("b.wav", 16_000, None, 0),
    ("a.aiff", 22_050, None, 0),
    ("a.flac", 44_100, None, 0),
    ("a.mka", 44_100, "flac", 0),
    ("a.mp3", 44_100, None, 1e-4),
    ("a.m4a", 44_100, "aac", 0.03),
    ("a.opus", 48_000, "libopus", 0.03),
]


def sweep(path, rate, codec=None):
    """No two stretches of it are alike, and a shift of one sample shows."""
    times = np.arange(SECONDS * rate) / rate
    write_audio(path, 0.5 * np.sin(2 * np.pi * (500 + 100 * times) * times), rate, codec=codec)
    return path


def read(recording):
    return np.concatenate(list(recording))


@pytest.mark.parametrize(("name", "rate", "codec", "tolerance"), FORMATS)
def test_a_part_is_that_slice_of_the_whole(tmp_path, name, rate, codec, tolerance):
    path = sweep(tmp_path / name, rate, codec)
    whole = load_audio(path)
    for offset, duration in np.random.default_rng(0).uniform(0.01, 11, (5, 2)):
        recording = Recording(path, offset=offset, duration=duration)
        expected = whole[round(offset * 16_000) :][: round(duration * 16_000)]
        np.testing.assert_allclose(read(recording), expected, atol=tolerance + 1e-6)
        assert recording.stated_duration == pytest.approx(recording.duration, abs=0.1)
        assert recording.warnings == []


def test_a_late_part_is_sought_and_an_early_one_ends_the_decoding(tmp_path, monkeypatch):
    path = sweep(tmp_path / "a.flac", 16_000)
    times = []
    decode = Track._decode

    def watched(track):
        for frame, damaged in decode(track):
            times.append(frame.time)
            yield frame, damaged

    monkeypatch.setattr(Track, "_decode", watched)
    read(Recording(path, offset=7, duration=1))
    assert 4 < min(times) < max(times) < 10


def test_again_keeps_the_part_and_arrays_have_parts_too(tmp_path):
    path = sweep(tmp_path / "a.wav", 16_000)
    recording = Recording(path, offset=3.5, duration=2)
    assert recording.again().offset == 3.5
    assert np.array_equal(read(recording.again()), load_audio(path)[56_000:88_000])
    assert np.array_equal(read(Recording(load_audio(path), offset=3.5, duration=2)), read(recording))


def test_an_original_counts_from_its_offset(tmp_path):
    path = sweep(tmp_path / "a.flac", 44_100)
    part = Original(path, None, offset=5.5, duration=2)
    part.skip_to(100)
    assert np.array_equal(part.read(10**6), Original(path).read(10**6)[242_650:330_750])


@pytest.mark.parametrize(("name", "rate", "codec", "_"), FORMATS)
@pytest.mark.parametrize("offset", [12.5, 1e6])
def test_an_offset_past_the_end_is_refused(tmp_path, name, rate, codec, _, offset):
    with pytest.raises(AudioError, match="past the end"):
        read(Recording(sweep(tmp_path / name, rate, codec), offset=offset))


@pytest.mark.parametrize("part", [{"offset": -1}, {"offset": float("nan")}, {"duration": 0}, {"duration": -2}])
def test_a_part_that_cannot_be_is_refused(part):
    with pytest.raises(AudioError, match="must be seconds"):
        Recording(np.zeros(100), **part)
