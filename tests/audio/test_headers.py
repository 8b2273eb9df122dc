"""Files whose header states too little, too much or nothing."""

import io
import struct

import av
import numpy as np
import pytest
import soundfile

from earwitness.audio import Recording, load_audio
from earwitness.audio.container import check_self_contained
from earwitness.audio.writer import write_audio
from earwitness.errors import AudioError

from media import loud_spans, pitch, read, tone, write

# For each format: the audio chunk's name, where after it the size lies, how it is packed, and what else it counts.
SIZES = {
    "WAV": (b"data", 4, "<I", 0),
    "RF64": (b"ds64", 16, "<Q", 0),
    "W64": (b"data", 16, "<Q", 24),
    "AIFF": (b"SSND", 4, ">I", 8),
    "CAF": (b"data", 4, ">Q", 4),
}


def encoded(format, subtype="PCM_16"):
    file = io.BytesIO()
    soundfile.write(file, tone(5), 16_000, subtype, format=format)
    return bytearray(file.getvalue())


def stating(format, size):
    data = encoded(format)
    name, after, packing, _ = SIZES[format]
    struct.pack_into(packing, data, data.index(name) + after, size % 256 ** struct.calcsize(packing))
    return data


@pytest.fixture
def saved(tmp_path):
    def save(data, name="a.wav"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.mark.parametrize("format", SIZES)
def test_a_header_that_states_too_little(saved, format):
    data = stating(format, 32_000 + SIZES[format][3])
    for source in (saved(data), data):
        samples, warnings = read(source)
        assert samples == pytest.approx(tone(5), abs=1e-4)
        assert "states 1.0 s, but the file holds 5.0 s" in warnings
    assert read(saved(data), offset=3.5)[0] == pytest.approx(tone(5)[56_000:], abs=1e-4)


@pytest.mark.parametrize("format", SIZES)
@pytest.mark.parametrize("size", [0, -1, 0x7FFFFFFF, 0x7FFFF000])
def test_a_streams_header_has_no_length(saved, format, size):
    samples, warnings = read(saved(stating(format, size)))
    assert (len(samples), warnings) == (80_000, "")


@pytest.mark.parametrize("format", SIZES)
@pytest.mark.parametrize("lost", [8000, 100_001])
def test_a_file_that_is_cut_off_says_so(saved, format, lost):
    samples, warnings = read(saved(encoded(format)[:-lost]))
    assert len(samples) == (160_000 - lost) // 2
    assert "but the file states 5.0 s" in warnings


@pytest.mark.parametrize(
    "tail",
    [
        b"iXML" + struct.pack("<I", 4000) + b"<a/>" * 1000,
        b"LIST" + struct.pack("<I", 9999) + b"INFO" * 300,
        b"ID3\3\0\0\0\0\x10\0" + b"x" * 2048,
        bytes(8000),
        b"\xff" * 100,
    ],
    ids=["chunk", "cut chunk", "tag", "padding", "scraps"],
)
def test_what_follows_the_audio_is_not_taken_for_more(saved, tail):
    samples, warnings = read(saved(encoded("WAV") + tail))
    assert (len(samples), warnings) == (80_000, "")


def test_wav_files_joined_end_to_end_are_all_read(saved):
    samples, warnings = read(saved(encoded("WAV") * 2))
    assert len(samples) / 16_000 == pytest.approx(10, abs=0.01)
    assert "holds 10.0 s" in warnings


@pytest.mark.parametrize("seed", range(len(SIZES)))
def test_a_damaged_header_gives_audio_or_an_audio_error(seed):
    rng = np.random.default_rng(seed)
    whole = encoded(list(SIZES)[seed])[:9000]
    outcomes = set()
    for _ in range(25):
        data = np.frombuffer(whole, np.uint8).copy()
        data[rng.integers(4, 110, 3)] = rng.choice([0, 1, 127, 255], 3)
        try:
            outcomes.add(load_audio(data.tobytes()).dtype.name)
        except AudioError:
            outcomes.add("refused")
    assert outcomes == {"float32", "refused"}


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        ("a.ul", "ULAW", 8000),
        ("a.ULAW", "ULAW", 8000),
        ("a.al", "ALAW", 8000),
        ("a.gsm", "GSM610", 8000),
        ("a.sln", "PCM_16", 8000),
        ("a.sln16", "PCM_16", 16_000),
    ],
)
def test_headerless_telephone_audio(tmp_path, name, subtype, rate):
    soundfile.write(tmp_path / name, tone(2, rate), rate, subtype, format="RAW")
    samples, warnings = read(tmp_path / name)
    assert (len(samples), pitch(samples), warnings) == (32_000, 440, "")


@pytest.mark.parametrize("name", ["a.raw", "a.PCM", "a.sw"])
def test_bare_samples_are_refused_for_want_of_a_rate(saved, name):
    with pytest.raises(AudioError, match="sample rate"):
        load_audio(saved(encoded("RAW"), name))


@pytest.mark.parametrize("name", ["a.ul", "a.pcm", "a.gsm"])
def test_a_header_counts_for_more_than_an_ending(saved, name):
    assert len(load_audio(saved(encoded("WAV"), name))) == 80_000


@pytest.mark.parametrize(
    ("magic", "speech", "descriptor"),
    [(b"#!AMR\n", b"\x04" + bytes(12), b"\x44" + bytes(5)), (b"#!AMR-WB\n", b"\x04" + bytes(17), b"\x4c" + bytes(5))],
    ids=["narrowband", "wideband"],
)
def test_amr_pauses_keep_their_time(saved, magic, speech, descriptor):
    pause = (descriptor + b"\x7c" * 7) * 25
    samples, warnings = read(saved(magic + pause + speech * 50 + pause, "a.amr"))
    assert (len(samples), warnings) == (9 * 16_000, "")


@pytest.mark.parametrize("rate", [1, 999, 100_000_000])
def test_a_rate_past_the_limits_is_refused_on_opening(saved, rate):
    data = encoded("WAV")
    struct.pack_into("<II", data, 24, rate, 2 * rate)
    with pytest.raises(AudioError, match="from 1,000 to 768,000 Hz"):
        Recording(saved(data))


def test_hours_of_gaps_are_refused_on_opening(tmp_path):
    path = write(tmp_path / "a.mka", tone(3), shift=lambda seconds: round(seconds * 10) * 3500)
    with pytest.raises(AudioError, match="limit of 12 hours"):
        Recording(path)


def test_hours_of_gaps_are_refused_unfilled_where_no_length_is_stated(tmp_path):
    options = {"container_options": {"live": "1"}}
    recording = Recording(write(tmp_path / "a.mka", tone(3), shift=lambda t: round(t * 10) * 3500, **options))
    with pytest.raises(AudioError, match="limit of 12 hours"):
        list(recording)
    assert recording.duration < 1


def test_a_long_pause_is_still_filled(tmp_path):
    path = write(tmp_path / "a.mka", tone(2), shift=lambda seconds: 0 if seconds < 0.95 else 700)
    assert loud_spans(read(path, offset=700)[0]).ravel() == pytest.approx([1, 2], abs=0.015)


def test_a_playlist_is_not_self_contained(tmp_path, saved):
    write_audio(tmp_path / "a.wav", tone(1), 16_000)
    check_self_contained(tmp_path / "a.wav")
    playlist = saved(b"ffconcat version 1.0\nfile a.wav\n", "list")
    av.open(str(playlist)).close()
    with pytest.raises(AudioError):
        check_self_contained(playlist)
