"""One script for all the Chinese of a recording."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, Literal

from earwitness.core.records import Word

Script = Literal["simplified", "traditional"]

LANGUAGES = ("zh", "yue")
_SUBTAGS: dict[str, Script] = {
    "hans": "simplified",
    "hant": "traditional",
    "cn": "simplified",
    "sg": "simplified",
    "tw": "traditional",
    "hk": "traditional",
    "mo": "traditional",
}
_FULL_WIDTH = str.maketrans(",﹐?!;:", "，，？！；：")
_AFTER_HAN = re.compile("(?<=[\u3400-\u9fff])[,﹐?!;:]")


def script_named(tag: str) -> Script | None:
    """The script that a language tag such as `zh-Hant` or `zh-CN` asks for."""
    subtags = tag.strip().lower().replace("_", "-").split("-")[1:]
    return next((_SUBTAGS[subtag] for subtag in subtags if subtag in _SUBTAGS), None)


def script_of(text: str) -> Script | None:
    """The script that most of a text is in. None if it reads the same in both."""
    traditional = _changes(text, "simplified")
    simplified = _changes(text, "traditional")
    if not simplified and not traditional:
        return None
    return "simplified" if simplified >= traditional else "traditional"


def convert(text: str, script: Script) -> str:
    """Also gives Chinese its own punctuation, for which Whisper often writes the Latin signs."""
    converted = _converter(script).convert(text)
    return _AFTER_HAN.sub(lambda sign: sign[0].translate(_FULL_WIDTH), converted)


def convert_words(words: Sequence[Word], script: Script) -> list[Word]:
    """Converted as one text, since a character's other form may depend on its neighbours."""
    text = "".join(word.word for word in words)
    converted = convert(text, script)
    if len(converted) != len(text):
        return [replace(word, word=convert(word.word, script)) for word in words]
    rewritten = []
    first = 0
    for word in words:
        stop = first + len(word.word)
        rewritten.append(replace(word, word=converted[first:stop]))
        first = stop
    return rewritten


def _changes(text: str, script: Script) -> int:
    return sum(before != after for before, after in zip(text, _converter(script).convert(text), strict=False))


@cache
def _converter(script: Script) -> Any:
    import opencc  # late: most recordings have no Chinese

    return opencc.OpenCC("t2s" if script == "simplified" else "s2tw")
