"""From Whisper's tokens to text, and to words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tokenizers.decoders import ByteLevel

from earwitness.core.writing import is_opening, is_punctuation, is_unspaced

SPACE = "Ġ"  # tokens spell each byte as one visible character

_BYTE_LEVEL = ByteLevel()


@dataclass
class Group:
    """A word, and the tokens in it that are spoken: not its punctuation, which tends to absorb pauses."""

    text: str
    first: int
    stop: int


def decode(tokens: Sequence[str]) -> str:
    return str(_BYTE_LEVEL.decode(list(tokens)))


def group(tokens: Sequence[str]) -> list[Group]:
    """Words split at spaces, or after each token in scripts that have none."""
    words: list[Group] = []
    for text, first, stop in _whole_characters(tokens):
        if not words or _begins_word(words[-1].text, text):
            words.append(Group(text, first, stop))
            continue
        word = words[-1]
        if not is_punctuation(text.strip()):
            if is_punctuation(word.text.strip()):
                word.first = first
            word.stop = stop
        word.text += text
    return [word for word in words if word.text.strip()]


def _begins_word(before: str, text: str) -> bool:
    if text[0].isspace():
        return bool(before.strip())
    if is_punctuation(text):
        return is_opening(text) and is_unspaced(before[-1])
    if is_opening(before.strip()):
        return False
    return is_unspaced(text[0]) or is_unspaced(before[-1])


def _whole_characters(tokens: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """A token may end in the middle of a character's bytes."""
    first = 0
    for stop in range(1, len(tokens) + 1):
        text = decode(tokens[first:stop])
        if text.endswith("\ufffd") and stop < len(tokens):
            continue
        text = text.replace("\ufffd", "")
        if text:
            yield text, first, stop
        first = stop
