"""From Whisper's tokens and their times to words on the recording's clock."""

import numpy as np

from earwitness.asr.chunks import CERTAIN_SPEECH, Chunk
from earwitness.audio.levels import FRAME_S
from earwitness.core.intervals import runs
from earwitness.core.records import Word

PAUSE = 5  # frames without speech that a word does not contain


def place(text: str, start: float, end: float, chunk: Chunk) -> Word:
    """Move a word from its chunk's clock to the recording's, and give back a pause that it has swallowed."""
    first = min(int(start / FRAME_S + 1e-6), len(chunk) - 1)
    stop = int(np.clip(np.ceil(end / FRAME_S - 1e-6), first + 1, len(chunk)))
    spoken = runs(chunk.speech[first:stop] > 0.5, bridge=PAUSE - 1)
    if not spoken:  # keep to one side of any audio that was left out
        spoken = runs(np.diff(chunk.places[first:stop], prepend=chunk.places[first] - 1) == 1)
    certain = chunk.speech[first:stop] > CERTAIN_SPEECH  # a crowd before a word may be longer than it, but is not this
    begin, finish = max(spoken, key=lambda run: (certain[run[0] : run[1]].sum(), run[1] - run[0], run[0]))
    begin += first
    finish += first
    if begin - first >= 2 or _has_join(chunk, first, begin):
        first = begin
        start = first * FRAME_S
    if stop - finish >= 2 or _has_join(chunk, first, stop - 1):
        stop = finish
    shift = (chunk.places[first] - first) * FRAME_S
    end = min(max(end, start), stop * FRAME_S)
    return Word(text, round(float(min(start, end) + shift), 2), round(float(end + shift), 2))


def _has_join(chunk: Chunk, first: int, last: int) -> bool:
    """Whether audio was left out between two frames."""
    return bool(chunk.places[last] - chunk.places[first] > last - first)
