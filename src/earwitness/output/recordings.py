"""Finding the recording that a saved result was made from."""

import os
from pathlib import Path

from earwitness.audio import Recording
from earwitness.audio.identity import difference
from earwitness.errors import AudioError
from earwitness.files.fingerprint import fingerprint
from earwitness.merge.result import Result


def find_recording(result: Result, near: Path | None = None) -> Path | None:
    """Looks from the current folder, then from `near` and the folders above it. None if no such file is there.

    A file of the right name that is another recording is an error.
    """
    if not result.file:
        return None
    folders = [Path(), near, *near.resolve().parents] if near else [Path()]
    if not result.fingerprint:
        del folders[2:]  # without one, a namesake from further away could not be told apart
    found = [path for folder in folders if os.path.isfile(path := folder / result.file)]
    duration = result.duration if result.offset is None else None
    causes = {path: difference(path, result.fingerprint, duration, result.track) for path in found}
    fitting = [path for path, cause in causes.items() if cause is None]
    if len(set(map(fingerprint, fitting))) > 1:
        raise AudioError(f"its recording could be {fitting[0]} or {fitting[1]}: run this from the folder of its own")
    if found and not fitting:
        raise AudioError(f"{found[0]} is not the recording that the result was made from: {causes[found[0]]}")
    return fitting[0] if fitting else None


def open_recording(result: Result, near: Path | None = None) -> Recording:
    """The audio that a result is of: its track, and its part of the file."""
    path = find_recording(result, near)
    if path is None:
        raise AudioError("no such file")
    return as_heard(result, path)


def as_heard(result: Result, path: Path) -> Recording:
    if result.offset is None:
        return Recording(path, track=result.track)
    return Recording(path, track=result.track, offset=result.offset, duration=result.duration)
