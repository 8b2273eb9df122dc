"""Any recogniser's words, brought into one shape."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from earwitness.core.records import Word
from earwitness.core.writing import spaces_before, usual_space
from earwitness.errors import OptionError


class Token(NamedTuple):
    text: str
    start: float
    end: float
    spaced: bool  # whether a space separates it from the token before

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2


def as_tokens(words: Iterable[Any]) -> list[Token]:
    """Accepts (word, start, end) sequences, and mappings or objects with those three names."""
    rows = [_fields(word) for word in words]
    spaces = spaces_before(text for text, _, _ in rows)
    rows = [row for row in rows if row[0].strip()]
    times = fill_times([time for _, start, end in rows for time in (start, end)])
    return [
        Token(text.strip(), start, max(start, end), spaced)
        for (text, _, _), spaced, start, end in zip(rows, spaces, times[::2], times[1::2], strict=True)
    ]


def as_words(words: Iterable[Any]) -> list[Word]:
    """The same as records, which keep any speaker, channel and confidence that they had."""
    try:
        given = [word for word in words if _fields(word)[0].strip()]
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        raise OptionError(f"each word must be (word, start, end), or have those three names: {error}") from error
    if given and all(_fields(word)[1:] == (None, None) for word in given):
        raise OptionError("the words have no times")
    records: list[Word] = []
    for word, token in zip(given, as_tokens(given), strict=True):
        spaced = token.spaced if records else usual_space("", token.text)
        start = max(0.0, token.start)
        records.append(
            Word(
                f" {token.text}" if spaced else token.text,
                start,
                max(start, token.end),
                speaker=None if _detail(word, "speaker") is None else str(_detail(word, "speaker")),
                channel=_detail(word, "channel"),
                estimated=bool(_detail(word, "estimated")) or None in _fields(word),
                prob=_known(_detail(word, "prob", "probability")),
                language=_detail(word, "language"),
            )
        )
    return records


def _detail(word: Any, *names: str) -> Any:
    values = (word.get(name) if isinstance(word, Mapping) else getattr(word, name, None) for name in names)
    return next((value for value in values if value is not None), None)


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
