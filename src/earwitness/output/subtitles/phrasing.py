"""Words as subtitles treat them: with their punctuation, and with the strength of the boundary before each."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise

from earwitness.core.writing import ends_clause, ends_sentence, is_opening, is_punctuation, is_unspaced
from earwitness.merge.words import Token
from earwitness.output.subtitles.language import Language
from earwitness.output.subtitles.preset import Preset

PAUSE_S = 0.4  # so long a pause ends a phrase

_QUOTES = "\"'“”„‘’«»‹›「」『』()[]¿¡ \u00a0"
_DOTTED = re.compile(r"(?:[^\W\d]{1,2}\.){2,}")  # U.S., p.m.
# Japanese small kana and length marks, and Thai and Lao vowels that follow their consonant, never begin a line.
_CONTINUING = "ぁぃぅぇぉっゃゅょゎァィゥェォッャュョヮーゝゞ々ะาำๆฯະາຳໆ"
_LEADING_VOWELS = "เแโใไัເແໂໃໄ"  # and these never end one


class Boundary(IntEnum):
    """What lies between two words, from the best place for a break to the worst."""

    SENTENCE = 0
    CLAUSE = 1
    PAUSE = 2
    PHRASE = 3  # before a conjunction or a preposition
    WORD = 4
    WEAK = 5  # after one, or after an auxiliary
    BOUND = 6  # after an article or an abbreviation


@dataclass(slots=True)
class Unit:
    """A word or a sound's label. No break falls inside it."""

    text: str
    spaced: bool
    start: float
    end: float
    is_sound: bool = False
    boundary: Boundary = Boundary.SENTENCE  # before it

    @property
    def spaced_text(self) -> str:
        return f" {self.text}" if self.spaced else self.text


def word_units(tokens: Iterable[Token], preset: Preset, language: Language) -> list[Unit]:
    units: list[Unit] = []
    in_quotes = False
    opens = False  # whether the last unit still waits for its word
    for token in tokens:
        unit = Unit(token.text, token.spaced, token.start, token.end)
        is_opener = _is_opener(token.text, in_quotes)
        if units and (opens or (not is_opener and _clings(units[-1], unit))):
            _add(units, unit, preset)
        else:
            units.append(unit)
        opens = is_opener or (len(units) == 1 and is_punctuation(units[0].text))
        if token.text.count('"') % 2:
            in_quotes = not in_quotes
    for before, after in pairwise(units):
        after.boundary = _boundary(before, after, language)
    return units


def _is_opener(text: str, in_quotes: bool) -> bool:
    return is_opening(text) or (text == '"' and not in_quotes)


def _clings(before: Unit, after: Unit) -> bool:
    """Whether it belongs to the word before: French `?` and `»`, the `'il` of `qu'il`, the `€` of `5 €`."""
    last, first = before.text[-1], after.text[0]
    if is_punctuation(after.text) and after.text != "&":
        return True
    if last.isdigit() and (unicodedata.category(first) == "Sc" or first == "%"):
        return True
    if after.spaced:
        return False
    if first in _CONTINUING or last in _LEADING_VOWELS or unicodedata.category(first)[0] == "M":
        return True
    if is_punctuation(first) and not is_opening(first):
        return True
    return not (is_unspaced(last) or is_unspaced(first) or last in "—–")


def _add(units: list[Unit], unit: Unit, preset: Preset) -> None:
    """To the last unit, as far as a line can hold them."""
    last = units[-1]
    text = last.text + unit.spaced_text
    if preset.width(text) > preset.line - 2:
        units.append(unit)
        return
    last.text = text
    if not is_punctuation(unit.text):  # a mark's time is often that of the pause after it
        last.end = max(last.end, unit.end)


def _boundary(before: Unit, after: Unit, language: Language) -> Boundary:
    text = before.text.rstrip(_QUOTES)
    last = before.text.lstrip(_QUOTES).lower().replace("’", "'")
    has_pause = after.start - before.end >= PAUSE_S
    if last in language.never_after or _goes_on_after_abbreviation(before, after, language):
        return Boundary.BOUND
    if ends_sentence(text):
        return Boundary.SENTENCE
    if ends_clause(text) or text.endswith(("—", "–", "--")):
        return Boundary.CLAUSE
    if last in language.before:
        return Boundary.WEAK
    if last in language.rather_not:
        return Boundary.WORD if has_pause else Boundary.WEAK
    if has_pause:
        return Boundary.PAUSE
    following = after.text.lower().rstrip(",.!?")
    if following in language.clinging or (last.isdigit() and following not in language.before):
        return Boundary.WEAK
    if is_unspaced(before.text[-1]) and is_unspaced(after.text[0]):
        return _unspaced_boundary(before, after)
    return Boundary.PHRASE if following in language.before else Boundary.WORD


def _goes_on_after_abbreviation(before: Unit, after: Unit, language: Language) -> bool:
    written = before.text.lstrip(_QUOTES)
    if not written.endswith("."):
        return False
    stem = written[:-1].lower()
    following = after.text.lstrip(_QUOTES)
    begins_sentence = following[:1].isupper() and following.rstrip(",").lower() in language.openers
    if stem in language.titles:
        return not begins_sentence
    if stem == "no":
        return following[:1].isdigit()
    is_initial = len(stem) == 1 and written[0].isupper() and written != "I."
    is_ordinal = language.ordinals and stem.isdigit() and len(stem) <= 3
    if not (is_initial or is_ordinal or stem in language.abbreviations or _DOTTED.fullmatch(written)):
        return False
    has_pause = after.start - before.end >= PAUSE_S
    return not begins_sentence and not (has_pause and following[:1].isupper() and not is_initial)


def _unspaced_boundary(before: Unit, after: Unit) -> Boundary:
    """Without a dictionary: a space parts phrases, and a Japanese phrase ends in its hiragana."""
    if after.spaced:
        return Boundary.CLAUSE
    last, first = (unicodedata.name(character, "")[:8] for character in (before.text[-1], after.text[0]))
    if last == "HIRAGANA" and first != "HIRAGANA":
        return Boundary.PHRASE
    if first == "HIRAGANA" or last == first == "KATAKANA":
        return Boundary.WEAK
    return Boundary.WORD
