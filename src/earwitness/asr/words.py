"""From Whisper's tokens and their times to words on the recording's clock."""

import numpy as np

from earwitness.asr.chunks import Chunk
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
    begin, finish = max(spoken, key=lambda run: (run[1] - run[0], run[0]))
    if begin >= 2 or chunk.places[first + begin] - chunk.places[first] > begin:
        first += begin
        start, finish = first * FRAME_S, finish - begin
    if stop - first - finish >= 2 or chunk.places[stop - 1] - chunk.places[first] >= stop - first:
        stop = first + finish
    shift = (chunk.places[first] - first) * FRAME_S
    end = min(max(end, start), stop * FRAME_S)
    return Word(text, round(float(min(start, end) + shift), 2), round(float(end + shift), 2))
