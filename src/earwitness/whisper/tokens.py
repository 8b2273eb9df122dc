"""From Whisper's tokens to text, and to words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from earwitness.core.writing import is_opening, is_punctuation, is_unspaced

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
