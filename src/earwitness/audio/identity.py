"""Whether a file is the recording that a result was made from."""

from pathlib import Path

from earwitness.audio.recording import Recording
from earwitness.files.fingerprint import fingerprint

SAME_LENGTH_S = 0.1  # encoders pad a recording by less than this


def difference(path: Path, expected: str | None, duration: float | None, track: int | None = None) -> str | None:
    """How the file differs, by its fingerprint or, where none is `expected`, by its length. None if it does not."""
    if expected:
        return None if fingerprint(path) == expected else "its content is not the same"
    if duration is None:
        return None
    recording = Recording(path, track=track)
    if abs(recording.stated_duration - duration) <= SAME_LENGTH_S:
        return None
    for _ in recording:  # headers can be wrong
        pass
    if abs(recording.duration - duration) <= SAME_LENGTH_S:
        return None
    return f"it lasts {recording.duration:.1f} s, not {duration:.1f} s"
