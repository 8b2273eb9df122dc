"""The text that Whisper is shown before each clip, and the checks of what it writes in return."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from earwitness.asr.options import DecodingOptions
from earwitness.core.option import split_list
from earwitness.core.taxonomy import data_table
from earwitness.core.writing import ends_clause
from earwitness.errors import OptionError
from earwitness.merge.tag_text import plain_words

MOST_TOKENS = 150  # of a user's prompt and hotwords; the rest of half the context is for the built-in examples
FEWEST_CASED = 6  # words that should have both capitals and small letters among them
FEWEST_PUNCTUATED = 15
SHORTEST_ECHO = 4  # words of a prompt that are not said again by chance


class Prompts:
    """`styled` is for models that follow examples of punctuation, which fine-tunes have mostly unlearnt."""

    def __init__(self, options: DecodingOptions, tokenize: Callable[[str], list[str]], styled: bool) -> None:
        self._tokenize = tokenize
        self._verbatim = options.verbatim
        self._styled = styled
        hotwords = _listed(options.hotwords)
        self.given = " ".join(f"{hotwords} {options.prompt or ''}".split())
        self._hotwords = self._tokens(hotwords)
        if len(self._hotwords) > MOST_TOKENS:
            raise OptionError(f"the hotwords are {len(self._hotwords)} tokens long, and Whisper takes {MOST_TOKENS}")
        prompt = self._tokens(options.prompt or "")
        room = MOST_TOKENS - len(self._hotwords)
        self._prompt = prompt[max(0, len(prompt) - room) :]  # its end, as what was said last

    def usual(self, language: str) -> list[str]:
        return self._with_example(self._usual_example(language))

    def punctuated(self, language: str) -> list[str] | None:
        """For a second try. None if it would be no different."""
        if not self._styled or self._prompt or self._usual_example(language):
            return None
        example = _data()["punctuated"].get(language)
        return self._with_example(example) if example else None

    def is_stock_phrase(self, text: str) -> bool:
        return _plain(text) in _stock_phrases()

    def is_stock_text(self, text: str) -> bool:
        """Whether this is what Whisper writes when it hears no words: a stock phrase, or a piece of its prompt."""
        return self.is_stock_phrase(text) or _plain(text) in _plain(self.given)

    def is_unwanted_filler(self, text: str) -> bool:
        words = plain_words(text)
        return not self._verbatim and bool(words) and all(word in _data()["fillers"] for word in words)

    def is_example(self, text: str, language: str) -> bool:
        """Whether Whisper has only repeated the example that it was shown."""
        return len(plain_words(text)) >= SHORTEST_ECHO and _plain(text) in _plain(self._usual_example(language))

    def _usual_example(self, language: str) -> str:
        if self._verbatim:
            return str(_data()["verbatim"].get(language, ""))
        if self._styled and not self._prompt and language in _data()["always_punctuate"]:
            return str(_data()["punctuated"][language])
        return ""

    def _with_example(self, example: str) -> list[str]:
        return [*self._hotwords, *self._prompt, *self._tokens(example)]

    def _tokens(self, text: str) -> list[str]:
        return self._tokenize(" " + " ".join(text.split())) if text.strip() else []


def lacks_style(words: Sequence[str]) -> bool:
    """Whether Whisper has slipped into writing without capitals, without small letters or without punctuation."""
    text = "".join(words)
    if len(words) >= FEWEST_CASED and (text.islower() or text.isupper()):
        return True
    return len(words) >= FEWEST_PUNCTUATED and not any(map(ends_clause, words))


def _listed(hotwords: Sequence[str] | None) -> str:
    terms = split_list(hotwords)
    return ", ".join(terms) + "." if terms else ""


def _plain(text: str) -> str:
    return f" {' '.join(plain_words(text))} "


@cache
def _stock_phrases() -> set[str]:
    return set(map(_plain, _data()["invented"]))


def _data() -> dict[str, Any]:
    return data_table("prompts")
