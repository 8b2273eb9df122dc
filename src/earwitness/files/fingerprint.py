"""Telling a recording from its namesakes."""

import hashlib
import os

_SAMPLES, _SAMPLE_BYTES = 32, 8192


def fingerprint(path: str | os.PathLike[str] | None) -> str | None:
    """A hash of the file's size and of pieces from all over it, which is as quick for a film as for a clip.

    A pipe, an array or a missing file has none.
    """
    if path is None or not os.path.isfile(path):
        return None
    size = os.path.getsize(path)
    digest = hashlib.sha256(size.to_bytes(8))
    with open(path, "rb", buffering=0) as file:
        if size <= _SAMPLES * _SAMPLE_BYTES:
            digest.update(file.read())
        else:
            for number in range(_SAMPLES):
                file.seek((size - _SAMPLE_BYTES) * number // (_SAMPLES - 1))
                digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:24]
