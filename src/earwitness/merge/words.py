"""Any recogniser's words, brought into one shape."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from earwitness.core.writing import needs_space


class Token(NamedTuple):
    text: str
    start: float
    end: float
    spaced: bool  # whether a space separates it from the token before

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


def read_words(words: Iterable[Any]) -> list[Token]:
    """Accepts (word, start, end) sequences, and mappings or objects with those three names."""
    rows = [_fields(word) for word in words]
    # A recogniser that marks any space has marked them all. Otherwise the script decides.
    marked = any(text.strip() and text != text.strip() for text, _, _ in rows)
    texts: list[tuple[str, bool]] = []
    times: list[float | None] = []
    gap = False
    for text, start, end in rows:
        if word := text.strip():
            spaced = bool(texts) and (gap or text[0].isspace() or (not marked and needs_space(texts[-1][0], word)))
            texts.append((word, spaced))
            times += [start, end]
        gap = text[-1].isspace() if text else gap
    filled = fill_times(times)
    return [
        Token(word, start, max(start, end), spaced)
        for (word, spaced), start, end in zip(texts, filled[::2], filled[1::2], strict=True)
    ]


def _fields(word: Any) -> tuple[str, float | None, float | None]:
    if isinstance(word, Mapping):
        text, start, end = word["word"], word.get("start"), word.get("end")
    elif hasattr(word, "word"):
        text, start, end = word.word, word.start, word.end
    else:
        text, start, end = word[:3]
    return "" if text is None else str(text), _known(start), _known(end)


def _known(time: Any) -> float | None:
    return None if time is None or not math.isfinite(number := float(time)) else number


def fill_times(times: list[float | None]) -> list[float]:
    """Spread missing times evenly between their known neighbours."""
    filled: list[float] = []
    for index, time in enumerate(times):
        missing = index - len(filled)
        if time is not None and not missing:
            filled.append(time)
        elif time is not None:
            before = filled[-1] if filled else time
            filled += [before + (time - before) * (step + 1) / (missing + 1) for step in range(missing)] + [time]
    return filled + [filled[-1] if filled else 0.0] * (len(times) - len(filled))
