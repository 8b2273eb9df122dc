"""Types for the fields of recognisers' schemas. Each checks its value, and times become seconds."""

from typing import Any, Self

from earwitness.files.text import one_line
from earwitness.formats.raw_words import check_length, confidence, word_time


class Time(float):
    """NaN where the file has no time."""

    per_second = 1

    def __new__(cls, value: Any) -> Self:
        return super().__new__(cls, word_time(value, cls.per_second))


class Milliseconds(Time):
    per_second = 1000


class Confidence(float):
    def __new__(cls, value: Any) -> Self:
        return super().__new__(cls, confidence(value))


class Text(str):
    """Some writers leave a word that is a number without its quotes."""

    def __new__(cls, value: Any) -> Self:
        if isinstance(value, list | dict):
            raise ValueError(f"expected text, got {value!r:.40}")
        text = "" if value is None else str(value)
        check_length(text)
        return super().__new__(cls, text)


class Name(str):
    """Of a speaker or a language. It may be a number."""

    def __new__(cls, value: Any) -> Self:
        return super().__new__(cls, one_line(value))


def end_of(start: float | None, duration: float | None) -> float | None:
    return None if start is None or duration is None else word_time(start + duration)
