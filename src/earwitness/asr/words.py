"""From Whisper's tokens and their times to words on the recording's clock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.asr.chunks import Chunk
from earwitness.detect.features import FRAME_S
from earwitness.intervals import runs
from earwitness.records import Word
from earwitness.script import is_opening, is_punctuation, is_unspaced

PAUSE = 5  # frames without speech that a word does not contain

# Tokens spell each byte as one character: a visible Latin-1 byte as itself, the others from U+0100 up.
_HIDDEN = [*range(33), *range(127, 161), 173]
_BYTES = {chr(256 + _HIDDEN.index(byte) if byte in _HIDDEN else byte): bytes([byte]) for byte in range(256)}


@dataclass
class Group:
    """A word, and the tokens in it that are spoken: not its punctuation, which tends to absorb pauses."""

    text: str
    first: int
    stop: int


def decode(tokens: Sequence[str]) -> str:
    return b"".join(_BYTES.get(symbol) or symbol.encode() for symbol in "".join(tokens)).decode(errors="replace")


def group(tokens: Sequence[str]) -> list[Group]:
    """Words split at spaces, or after each token in scripts that have none."""
    words: list[Group] = []
    for text, first, stop in _whole_characters(tokens):
        last = words[-1] if words else None
        if last is None or text[0].isspace():
            begins = last is None or bool(last.text.strip())
        elif is_punctuation(text):
            begins = is_opening(text) and is_unspaced(last.text[-1])
        else:
            begins = (is_unspaced(text[0]) or is_unspaced(last.text[-1])) and not is_opening(last.text.strip())
        if begins or last is None:
            words.append(Group(text, first, stop))
            continue
        if not is_punctuation(text.strip()):
            last.first = first if is_punctuation(last.text.strip()) else last.first
            last.stop = stop
        last.text += text
    return [word for word in words if word.text.strip()]


def _whole_characters(tokens: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """A token may end in the middle of a character's bytes."""
    first = 0
    for stop in range(1, len(tokens) + 1):
        text = decode(tokens[first:stop])
        if not text.endswith("\ufffd") or stop == len(tokens):
            if text := text.replace("\ufffd", ""):
                yield text, first, stop
            first = stop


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
