"""From Whisper's tokens and their times to words on the recording's clock."""

import numpy as np

from earwitness.asr.chunks import CERTAIN_SPEECH, Chunk
from earwitness.audio.levels import FRAME_S
from earwitness.core.intervals import Run, runs
from earwitness.core.records import Floats, Word

PAUSE = 5  # frames without speech that a word does not contain
SHORTEST_TRIM = 2  # frames


def place(text: str, start: float, end: float, phrase: Chunk) -> Word:
    """Move a word from its phrase's clock to the recording's, and give back a pause that it has swallowed."""
    first = min(int(start / FRAME_S + 1e-6), len(phrase) - 1)
    stop = int(np.clip(np.ceil(end / FRAME_S - 1e-6), first + 1, len(phrase)))
    begin, finish = _spoken_part(phrase.speech[first:stop])
    if begin >= SHORTEST_TRIM:
        start = (first + begin) * FRAME_S
    if stop - (first + finish) >= SHORTEST_TRIM:
        stop = first + finish
    end = min(max(end, start), stop * FRAME_S)
    shift = phrase.places[0] * FRAME_S
    return Word(text, round(float(min(start, end) + shift), 2), round(float(end + shift), 2))


def _spoken_part(speech: Floats) -> Run:
    """The most certain run of speech, and then the longest: a crowd before a word may well outlast it."""
    certain = speech > CERTAIN_SPEECH
    spoken = runs(speech > 0.5, bridge=PAUSE - 1) or [(0, len(speech))]
    return max(spoken, key=lambda run: (certain[run[0] : run[1]].sum(), run[1] - run[0], run[0]))
