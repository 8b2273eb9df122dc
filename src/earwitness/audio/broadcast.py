"""A broadcast WAV's `bext` chunk, which places it on an editor's timeline."""

from dataclasses import dataclass
from pathlib import Path

from earwitness.audio.chunks import find_chunk

_TIME_REFERENCE = slice(338, 346)  # of the first sample, in samples since midnight
_FIXED_BYTES = 602  # the coding history follows
_MOST_BYTES = 1_000_000


@dataclass(frozen=True)
class Bext:
    """It is copied byte for byte, since FFmpeg renames some of its fields and drops others."""

    body: bytes

    @classmethod
    def read(cls, path: Path) -> "Bext | None":
        with path.open("rb") as file:
            chunk = find_chunk(file, b"bext")
            if chunk is None:
                return None
            file.seek(chunk.start)
            return cls(file.read(min(chunk.size, _MOST_BYTES)).ljust(_FIXED_BYTES, b"\0"))

    @property
    def time_reference(self) -> int:
        return int.from_bytes(self.body[_TIME_REFERENCE], "little")

    def later_by(self, samples: int) -> "Bext":
        body = bytearray(self.body)
        body[_TIME_REFERENCE] = ((self.time_reference + samples) % 2**64).to_bytes(8, "little")
        return Bext(bytes(body))

    def room(self) -> dict[str, str]:
        """Tags that make FFmpeg write a chunk large enough for this one."""
        return {"coding_history": " " * (len(self.body) - _FIXED_BYTES)}

    def write_into(self, path: Path) -> None:
        with path.open("r+b") as file:
            chunk = find_chunk(file, b"bext")
            assert chunk is not None
            file.seek(chunk.start)
            file.write(self.body.ljust(chunk.size, b"\0")[: chunk.size])
