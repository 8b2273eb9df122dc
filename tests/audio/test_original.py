import math
import struct

import numpy as np
import pytest
import soundfile

from earwitness.audio.container import open_container
from earwitness.audio.original import ENDINGS, Original

from media import tone, write


def bext(time_reference, history):
    texts = b"Sc\xe8ne 4".ljust(256, b"\0") + b"Recorder".ljust(32, b"\0") + b"take-7".ljust(32, b"\0")
    body = texts + b"2026-01-0210:11:12" + struct.pack("<QH", time_reference, 2) + bytes(range(74))
    return body.ljust(602, b"\0") + history


def broadcast(path, body):
    soundfile.write(path, tone(3, 48_000), 48_000, "PCM_24")
    plain = path.read_bytes()
    chunks = b"WAVEbext" + struct.pack("<I", len(body)) + body + bytes(len(body) % 2) + plain[12:]
    path.write_bytes(b"RIFF" + struct.pack("<I", len(chunks)) + chunks)
    return path


@pytest.mark.parametrize("history", [b"", b"A=PCM,F=48000\r\n"])
def test_a_broadcast_wav_keeps_its_chunk(tmp_path, history):
    source = broadcast(tmp_path / "a.wav", bext(5_000_000_000, history))
    original = Original(source)
    original.save(tmp_path / "b.wav", original.until(math.inf))
    assert bext(5_000_000_000, history) in (tmp_path / "b.wav").read_bytes()
    assert np.array_equal(soundfile.read(tmp_path / "b.wav")[0], soundfile.read(source)[0])


@pytest.mark.parametrize("name", ["b.wav", "b.flac"])
def test_a_clips_time_reference_is_that_of_its_first_sample(tmp_path, name):
    original = Original(broadcast(tmp_path / "a.wav", bext(1000, b"")), offset=2)
    original.skip_to(77)
    original.save(tmp_path / name, original.until(4800))
    with open_container(tmp_path / name).container as saved:
        assert saved.metadata["time_reference"] == str(1000 + 96_000 + 77)


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_same_input_gives_the_same_bytes(tmp_path, ending):
    source = write(tmp_path / "source.wav", tone(0.5, 48_000), rate=48_000)
    for name in "ab":
        original = Original(source)
        original.save(tmp_path / f"{name}.{ending}", original.until(math.inf))
    assert (tmp_path / f"a.{ending}").read_bytes() == (tmp_path / f"b.{ending}").read_bytes()
