import av
import numpy as np
import pytest
import soundfile

from earwitness import load_audio
from earwitness.audio import Recording
from earwitness.audio.original import Original
from earwitness.audio.writer import write_audio
from earwitness.errors import AudioError

from media import loud_spans, pitch, read, tone, write


def beep(rate, at=1.0, seconds=3.0):
    samples = np.zeros(round(seconds * rate), np.float32)
    samples[round(at * rate) : round(at * rate) + rate // 2] = tone(0.5, rate)
    return samples


@pytest.mark.parametrize(
    ("name", "codec", "rate", "channels"),
    [
        ("a.wav", "pcm_s16le", 44_100, 2),
        ("a.wav", "pcm_s24le", 96_000, 8),
        ("a.wav", "pcm_mulaw", 8_000, 1),
        ("a.flac", "flac", 22_050, 1),
        ("a.mp3", "mp3", 44_100, 2),
        ("a.m4a", "aac", 48_000, 6),
        ("a.opus", "libopus", 48_000, 1),
        ("a.webm", "libopus", 48_000, 2),
    ],
)
def test_formats_keep_time_pitch_and_level(tmp_path, name, codec, rate, channels):
    samples, warnings = read(write(tmp_path / name, np.tile(beep(rate), (channels, 1)), rate=rate, codec=codec))
    assert samples.dtype == np.float32
    assert len(samples) / 16_000 == pytest.approx(3, abs=0.03)
    assert loud_spans(samples).ravel() == pytest.approx([1, 1.5], abs=0.015)
    assert pitch(samples) == pytest.approx(440, abs=2)
    assert samples[17_000:23_000].std() == pytest.approx(0.212, abs=0.04)
    assert not warnings


def test_uneven_vorbis_stamps_are_not_gaps(tmp_path, talk_samples):
    soundfile.write(tmp_path / "a.ogg", talk_samples, 16_000)
    samples, _ = read(tmp_path / "a.ogg")
    assert abs(len(samples) - len(talk_samples)) < 600
    assert np.corrcoef(samples[:230_000], talk_samples[:230_000])[0, 1] > 0.98


def test_opposite_phase_uses_one_channel(tmp_path):
    samples, warnings = read(write(tmp_path / "a.wav", np.stack([tone(3), -0.9 * tone(3)])))
    assert samples == pytest.approx(tone(3), abs=1e-3)
    assert "opposite phase" in warnings


def test_a_speaker_on_each_channel_is_mixed():
    samples, warnings = read(np.stack([beep(16_000, 0.2), beep(16_000, 1.2)]))
    assert len(loud_spans(samples)) == 2
    assert not warnings


def test_tracks(tmp_path):
    path = write(tmp_path / "a.mkv", tone(1), tone(1, hz=880), default=1)
    samples, warnings = read(path)
    assert (pitch(samples), Recording(path).track) == (880, 1)
    assert "2 audio tracks" in warnings
    samples, warnings = read(path, track=0)
    assert (pitch(samples), warnings) == (440, "")
    with pytest.raises(AudioError, match="no audio track 2"):
        load_audio(path, track=2)


@pytest.mark.parametrize(("name", "codec"), [("a.mkv", "pcm_s16le"), ("a.mp4", "aac"), ("a.ts", "mp2")])
def test_audio_that_starts_after_the_video(tmp_path, name, codec):
    path = write(tmp_path / name, beep(48_000), rate=48_000, codec=codec, video_s=7, shift=lambda _: 4.087)
    assert loud_spans(load_audio(path)).ravel() == pytest.approx([5.087, 5.587], abs=0.03)


def test_gaps_become_silence(tmp_path):
    path = write(tmp_path / "a.mka", tone(3), shift=lambda t: 0 if t < 0.95 else None if t < 1.45 else 7)
    assert loud_spans(load_audio(path)).ravel() == pytest.approx([0, 1, 8.5, 10], abs=0.015)


def test_an_absurd_jump_is_not_filled(tmp_path):
    samples, warnings = read(write(tmp_path / "a.mka", tone(2), shift=lambda t: 0 if t < 0.95 else 10**6))
    assert len(samples) == 32_000
    assert "clock jumps" in warnings


def test_rate_and_layout_change_midway(tmp_path):
    options = {"codec": "mp3", "container_options": {"write_xing": "0", "id3v2_version": "0"}}
    first = write(tmp_path / "1.mp3", tone(3, 44_100), rate=44_100, **options)
    second = write(tmp_path / "2.mp3", np.tile(tone(3, 48_000, 880), (2, 1)), rate=48_000, **options)
    (tmp_path / "a.mp3").write_bytes(first.read_bytes() + second.read_bytes())
    samples = load_audio(tmp_path / "a.mp3")
    assert len(samples) / 16_000 == pytest.approx(6, abs=0.12)
    assert (pitch(samples[16_000:32_000]), pitch(samples[64_000:80_000])) == (440, 880)


def test_damaged_packets_lose_only_their_own_time(tmp_path):
    path = write(tmp_path / "a.m4a", tone(8, 48_000) / 10 + beep(48_000, 7, 8), rate=48_000, codec="aac")
    data = bytearray(path.read_bytes())
    with av.open(str(path)) as container:
        for packet in list(container.demux())[50:150:2]:
            data[packet.pos : packet.pos + packet.size] = b"\x40" * packet.size
    path.write_bytes(data)
    samples, warnings = read(path)
    assert loud_spans(samples)[-1] == pytest.approx([7, 7.5], abs=0.015)
    assert "50 damaged packet" in warnings


def test_a_truncated_file_says_so(tmp_path):
    path = write(tmp_path / "a.mp3", tone(20), codec="mp3")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    samples, warnings = read(path)
    assert len(samples) / 16_000 == pytest.approx(10, abs=0.5)
    assert "states 20" in warnings


def test_tags_that_are_not_utf8(tmp_path):
    with soundfile.SoundFile(tmp_path / "a.wav", "w", 16_000, 1) as file:
        file.title = "QQQQ"
        file.write(tone(1))
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes().replace(b"QQQQ", b"\xff\xfe\xe9\x80"))
    assert len(load_audio(tmp_path / "a.wav")) == 16_000


@pytest.mark.parametrize("count", [0, 1, 100])
def test_tiny_files(tmp_path, count):
    soundfile.write(tmp_path / "a.wav", tone(1)[:count], 16_000)
    assert len(load_audio(tmp_path / "a.wav")) == count


@pytest.mark.parametrize("name", ["http:a.wav", "-a b%03d é中.wav"])
def test_odd_names_are_plain_files(tmp_path, monkeypatch, name):
    write(tmp_path / "a.wav", tone(1)).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(load_audio(name)) == 16_000


def test_unreadable_inputs_name_the_cause(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "page.mp3").write_text("<html>not found</html>")
    write(tmp_path / "mute.mp4", video_s=1)
    causes = {
        "none.wav": "no such file",
        "empty.wav": "empty",
        "page.mp3": "not an audio",
        "mute.mp4": "no audio stream",
    }
    for name, cause in causes.items():
        with pytest.raises(AudioError, match=cause):
            load_audio(tmp_path / name)


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100])
@pytest.mark.parametrize(
    "shape",
    [
        lambda x: x,
        lambda x: x.tolist(),
        lambda x: np.stack([x, x]),
        lambda x: np.stack([x, x, x], axis=1).astype(float),
        lambda x: (x * 32768).astype(np.int16),
        lambda x: (x * 128 + 128.5).astype(np.uint8),
    ],
)
def test_arrays(rate, shape):
    samples = load_audio(shape(tone(5, rate)), sample_rate=rate)
    assert len(samples) == 80_000
    assert samples[100:-100] == pytest.approx(tone(5)[100:-100], abs=0.01)


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_samples_that_are_not_finite(rate):
    samples = tone(1, rate)
    samples[5], samples[5000] = np.nan, np.inf
    samples, warnings = read(samples, sample_rate=rate)
    assert np.abs(samples).max() < 0.5
    assert "not finite" in warnings


@pytest.mark.parametrize(("array", "rate"), [(np.zeros((2, 2, 9)), 16_000), (np.zeros((99, 99)), 16_000), ([0.0], 16)])
def test_bad_arrays(array, rate):
    with pytest.raises(AudioError):
        load_audio(array, sample_rate=rate)


@pytest.mark.parametrize("bit_rate", [128_000, 320_000])
def test_an_mp3_that_ends_in_silence_is_written_whole(tmp_path, bit_rate):
    write_audio(tmp_path / "a.mp3", np.tile(beep(44_100)[:, None], 2), 44_100, bit_rate=bit_rate)
    assert len(read(tmp_path / "a.mp3")[0]) / 16_000 == pytest.approx(3, abs=0.03)


def test_tags_in_another_encoding_do_not_stop_the_audio(tmp_path):
    write_audio(tmp_path / "a.wav", beep(16_000), 16_000, tags={"title": "cafXX"})
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes().replace(b"XX", b"\xe9\xff"))
    assert len(read(tmp_path / "a.wav")[0]) == 48_000
    Original(tmp_path / "a.wav").save(tmp_path / "b.flac", [np.zeros((160, 1))])
    assert len(read(tmp_path / "b.flac")[0]) == 160
