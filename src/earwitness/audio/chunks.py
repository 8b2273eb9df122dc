"""The chunks of WAV, RF64, Wave64, AIFF and CAF files, whose headers often misstate how much audio follows."""

import io
import re
from collections.abc import Iterator
from typing import Any, BinaryIO, Literal

import msgspec

MOST_CHUNKS = 1000  # before the audio
SLACK_BYTES = 512  # so little after the audio is padding

# What recorders write while the length is still unknown lies within this distance of one of these sizes.
_PLACEHOLDERS = (0x7F000000, 2**31, 2**32, 2**63, 2**64)
_PLACEHOLDER_SPREAD = 2**16
_TAG = re.compile(rb"ID3|TAG|APETAGEX|LIST|id3 ")  # these may be appended without a true size
_CHUNK_NAME = re.compile(rb"[ -~]{4}")


class _Layout(msgspec.Struct, frozen=True):
    first_chunk: int
    name_bytes: int
    size_bytes: int
    order: Literal["little", "big"]
    alignment: int
    audio_name: bytes = b"data"
    size_counts_header: bool = False

    @property
    def header_bytes(self) -> int:
        return self.name_bytes + self.size_bytes

    def size_in(self, header: bytes) -> int:
        size = int.from_bytes(header[self.name_bytes : self.header_bytes], self.order)
        return max(0, size - self.header_bytes) if self.size_counts_header else size

    def size_field(self, size: int) -> bytes:
        if self.size_counts_header:
            size += self.header_bytes
        return min(size, 256**self.size_bytes - 1).to_bytes(self.size_bytes, self.order)


_RIFF = _Layout(12, 4, 4, "little", 2)
_LAYOUTS = {
    b"RIFF": _RIFF,
    b"RF64": _RIFF,
    b"BW64": _RIFF,
    b"riff": _Layout(40, 16, 8, "little", 8, size_counts_header=True),
    b"FORM": _Layout(12, 4, 4, "big", 2, audio_name=b"SSND"),
    b"caff": _Layout(8, 4, 8, "big", 1),
}


class Chunk(msgspec.Struct, frozen=True):
    name: bytes
    start: int  # of its body
    size: int


class Misstated(msgspec.Struct, frozen=True):
    """An audio chunk whose size is wrong."""

    stated: int | None  # bytes; None for a placeholder
    held: int
    patches: dict[int, bytes]  # by position, what the header should hold so that all is read


def find_chunk(file: BinaryIO, name: bytes) -> Chunk | None:
    layout = _layout(file)
    if layout is None:
        return None
    return next((chunk for chunk in _chunks(file, layout) if chunk.name == name), None)


def check_length(file: BinaryIO) -> Misstated | None:
    """None if the header is right, or the file is of another format."""
    layout = _layout(file)
    audio = find_chunk(file, layout.audio_name) if layout else None
    if layout is None or audio is None:
        return None
    end = file.seek(0, io.SEEK_END)
    held = end - audio.start
    stated = audio.size
    patches = {audio.start - layout.size_bytes: layout.size_field(held)}
    if _read(file, 0, 4) != b"caff":  # the others are one chunk as a whole
        patches[layout.name_bytes] = layout.size_field(end - layout.header_bytes)
    if _read(file, _RIFF.first_chunk, 4) == b"ds64":  # RF64 keeps its sizes there, in 64 bits
        stated = int.from_bytes(_read(file, 28, 8), "little")
        patches = {20: (end - 8).to_bytes(8, "little"), 28: held.to_bytes(8, "little")}

    if stated > held:
        is_placeholder = any(abs(stated - size) <= _PLACEHOLDER_SPREAD for size in _PLACEHOLDERS)
        return Misstated(None, held, patches) if is_placeholder else Misstated(stated, held, {})
    if not _audio_goes_on(file, layout, audio.start + stated, end):
        return None
    return Misstated(stated or None, held, patches)


def _audio_goes_on(file: BinaryIO, layout: _Layout, position: int, end: int) -> bool:
    """Whether what lies after the stated end is neither a chunk, a tag nor padding."""
    if end - position <= SLACK_BYTES:
        return False
    for start in (position, position + -position % layout.alignment):  # not every writer aligns its chunks
        header = _read(file, start, layout.header_bytes)
        if header.startswith(b"RIFF"):  # files that were joined end to end
            return True
        named = layout.name_bytes > 4 or _CHUNK_NAME.match(header)  # Wave64 names chunks by GUIDs
        fits = layout.size_in(header) <= end - start
        if _TAG.match(header) or (any(header[:4]) and named and fits):
            return False
    file.seek(position)
    return any(block.strip(b"\0") for block in iter(lambda: file.read(2**16), b""))


def _layout(file: BinaryIO) -> _Layout | None:
    return _LAYOUTS.get(_read(file, 0, 4))


def _chunks(file: BinaryIO, layout: _Layout) -> Iterator[Chunk]:
    end = file.seek(0, io.SEEK_END)
    position = layout.first_chunk
    for _ in range(MOST_CHUNKS):
        if position + layout.header_bytes > end:
            return
        header = _read(file, position, layout.header_bytes)
        chunk = Chunk(header[:4], position + layout.header_bytes, layout.size_in(header))
        yield chunk
        position = chunk.start + chunk.size + -chunk.size % layout.alignment


def _read(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


class PatchedFile(io.RawIOBase):
    """A file, read as if it held other bytes at some positions."""

    def __init__(self, file: BinaryIO, patches: dict[int, bytes]) -> None:
        self._file = file
        self._patched = {start + at: byte for start, patch in patches.items() for at, byte in enumerate(patch)}

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError, OverflowError):
            return -1  # a damaged file may point anywhere, and this is how FFmpeg expects to be told

    def readinto(self, buffer: Any) -> int:
        start = self._file.tell()
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        for position, byte in self._patched.items():
            if start <= position < start + len(data):
                buffer[position - start] = byte
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()
