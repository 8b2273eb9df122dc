"""What a writing system says about spaces, punctuation and direction."""

import re
import unicodedata
from collections.abc import Iterable
from string import ascii_letters

# Thai and Lao, Tibetan, Myanmar, Khmer, CJK punctuation and kana, Han, full-width forms. Korean has spaces.
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u2e80-\u312f\u31f0-\u31ff\u3400-\u9fff"
    "\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]"
)
_DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")  # and the byte order mark
_SENTENCE_ENDS = tuple(".!?…。！？؟।")
_CLAUSE_ENDS = (*_SENTENCE_ENDS, *",;:，、；：،")


def is_unspaced(character: str) -> bool:
    """Whether the character belongs to a script that puts no spaces between words."""
    return bool(_UNSPACED.match(character))


def is_right_to_left(text: str) -> bool:
    """Whether most of the letters are of a script such as Arabic or Hebrew."""
    if text.isascii():
        return False
    directions = [unicodedata.bidirectional(character) for character in text]
    return directions.count("R") + directions.count("AL") > directions.count("L")


def without_direction_marks(text: str) -> str:
    return _DIRECTION_MARKS.sub("", text)


def is_punctuation(text: str) -> bool:
    return all(unicodedata.category(character).startswith("P") for character in text)


def is_opening(text: str) -> bool:
    """Whether this is punctuation that belongs to the word after it."""
    return all(unicodedata.category(character) in ("Ps", "Pi") or character in "¿¡" for character in text)


def letters(text: str) -> str:
    return "".join(character for character in text if not is_punctuation(character))


def needs_space(before: str, after: str) -> bool:
    """Whether two words have a space between them, where no recogniser has said so."""
    if before[-1] in ascii_letters and after[0] in ascii_letters:  # the usual case, and quick
        return True
    if is_unspaced(before[-1]) or is_unspaced(after[0]) or is_opening(before):
        return False
    return not (is_punctuation(after) and after[0] in ",.;:!?)]}…%”»،؟।")


def spaces_before(texts: Iterable[str], least_marked: float = 0.0) -> list[bool]:
    """For each text that is not blank, whether a space separates it from the one before.

    Spaces round the texts are believed if there are any, and if they mark at least the share `least_marked`
    of the places where the script calls for one. Otherwise the script adds those that are missing.
    """
    marked: list[bool] = []
    needed: list[bool] = []
    marks_any = False
    before = ""
    after_space = False
    for text in texts:
        word = text.strip()
        if word:
            marked.append(bool(before) and (after_space or text[0].isspace()))
            needed.append(bool(before) and needs_space(before, word))
            marks_any = marks_any or word != text
            before = word
        if text:
            after_space = text[-1].isspace()
    found = sum(has and needs for has, needs in zip(marked, needed, strict=True))
    if marks_any and found >= least_marked * sum(needed):
        return marked
    return [has or needs for has, needs in zip(marked, needed, strict=True)]


def usual_space(before: str, word: str) -> bool:
    """As `needs_space`, but a text's first word, for which `before` is empty, has a space as Whisper's first has."""
    return needs_space(before, word) if before else not is_unspaced(word[0])


def ends_sentence(text: str) -> bool:
    return text.rstrip("\"'”’»」』)").endswith(_SENTENCE_ENDS)


def ends_clause(text: str) -> bool:
    return text.endswith(_CLAUSE_ENDS)
