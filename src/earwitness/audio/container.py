"""Opening a file, a pipe or a file's bytes with FFmpeg."""

import io
import os
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import av
from av.container import InputContainer

from earwitness.audio.chunks import Misstated, PatchedFile, check_length
from earwitness.errors import AudioError

Encoded = str | os.PathLike[str] | bytes

STDIN = "-"
SHORT_WAV_BYTES = 4_000_000

# Telephone audio has no header: its ending gives the encoding and the rate.
_HEADERLESS = {
    **dict.fromkeys((".ul", ".ulaw", ".mulaw", ".pcmu"), ("mulaw", 8000)),
    **dict.fromkeys((".al", ".alaw", ".pcma"), ("alaw", 8000)),
    ".gsm": ("gsm", 8000),
    ".sln": ("s16le", 8000),
    ".sln44": ("s16le", 44_100),
    **{f".sln{khz}": ("s16le", 1000 * khz) for khz in (12, 16, 24, 32, 48, 96, 192)},
}
_BARE_SAMPLES = frozenset(".raw .pcm .vox .sb .sw .ub .uw .s8 .u8 .s16 .s32 .f32".split())  # these endings give neither
_HEADERS = (b"RIFF", b"RF64", b"riff", b"FORM", b"caff", b".snd", b"NIST", b"fLaC", b"OggS", b"ID3", b"#!AMR")

# PyAV 18 fails on tags that are not UTF-8 unless it is told otherwise. From 19 on there is no such option.
_LENIENT: dict[str, Any] = {"metadata_errors": "ignore"} if av.__version__.startswith("18.") else {}


class Opened(NamedTuple):
    container: InputContainer
    misstated: Misstated | None = None


def is_pipe(source: object) -> bool:
    return isinstance(source, str | os.PathLike) and (source == STDIN or Path(source).is_fifo())


def open_container(source: Encoded) -> Opened:
    """A header that states less audio than the file holds is corrected on the way."""
    if isinstance(source, bytes):
        if not source:
            raise AudioError("no bytes were given")
        file = io.BytesIO(source)
        return _open_bytes(file, check_length(file))
    if source == STDIN:
        if os.isatty(0):
            raise AudioError("nothing is piped in")
        return Opened(_open("pipe:0", "pipe"))
    try:
        return _open_path(Path(source))
    except OSError as error:
        raise AudioError(str(error.strerror).lower()) from error


def check_self_contained(path: Path) -> None:
    """Refuses all but audio or video that needs no other file, as a playlist does."""
    _open_path(path, alone=True).container.close()


def _open_path(path: Path, *, alone: bool = False) -> Opened:
    if not path.exists():
        raise AudioError("no such file")
    address = str(path.absolute())  # which is never taken for a URL
    header = b""
    misstated = None
    options = {}
    if path.is_file():
        with path.open("rb") as file:
            header = file.read(8)
            misstated = check_length(file)
        if not header:
            raise AudioError("the file is empty")
        options = _quick_options(path)

    ending = path.suffix.lower()
    if ending in _HEADERLESS and not header.startswith(_HEADERS):
        encoding, rate = _HEADERLESS[ending]
        return Opened(_open(address, "file", {"sample_rate": str(rate)}, encoding))
    if ending in _BARE_SAMPLES and not header.startswith(_HEADERS):
        raise AudioError(
            f"a {ending} file has no header to give its sample rate and encoding: convert it to WAV, as with "
            f"`ffmpeg -f s16le -ar RATE -i FILE{ending} FILE.wav`"
        )
    if alone or (misstated and misstated.patches):
        return _open_bytes(path.open("rb"), misstated, options)
    return Opened(_open(address, "file", options), misstated)


def _open_bytes(file: BinaryIO, misstated: Misstated | None, options: dict[str, str] | None = None) -> Opened:
    file.seek(0)
    patched = PatchedFile(file, misstated.patches if misstated else {})
    return Opened(_open(patched, "none", options), misstated)


def _open(
    source: str | PatchedFile, protocol: str, options: dict[str, str] | None = None, format: str | None = None
) -> InputContainer:
    """Only `protocol` may be used for what the source refers to, which keeps playlists off the network."""
    options = {"protocol_whitelist": protocol} | (options or {})
    try:
        container: InputContainer = av.open(source, "r", format, container_options=options, **_LENIENT)
    except av.FFmpegError as error:
        reason = error.strerror if isinstance(error, OSError) else "not an audio or video file, or damaged"
        raise AudioError(str(reason).lower()) from error
    return container


def _quick_options(path: Path) -> dict[str, str]:
    """FFmpeg is slow to search a WAV's samples for DTS, and to read a long one in small packets."""
    if path.suffix.lower() != ".wav":
        return {}
    options = {"max_probe_packets": "1"}
    if path.stat().st_size > SHORT_WAV_BYTES:
        options["max_size"] = "65536"
    return options
