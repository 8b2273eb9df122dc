"""What a writing system says about spaces."""

import re
import unicodedata

# Thai and Lao, Tibetan, Myanmar, Khmer, CJK punctuation and kana, Han, full-width forms. Korean has spaces.
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u2e80-\u312f\u31f0-\u31ff\u3400-\u9fff"
    "\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]"
)
_SENTENCE_ENDS = tuple(".!?…。！？؟।")
_CLAUSE_ENDS = (*_SENTENCE_ENDS, *",;:，、；：،")


def is_unspaced(character: str) -> bool:
    """Whether the character belongs to a script that puts no spaces between words."""
    return bool(_UNSPACED.match(character))


def is_punctuation(text: str) -> bool:
    return all(unicodedata.category(character).startswith("P") for character in text)


def is_opening(text: str) -> bool:
    """Whether this is punctuation that belongs to the word after it."""
    return all(unicodedata.category(character) in ("Ps", "Pi") or character in "¿¡" for character in text)


def letters(text: str) -> str:
    return "".join(character for character in text if not is_punctuation(character))


def needs_space(before: str, after: str) -> bool:
    """Whether two words have a space between them, where no recogniser has said so."""
    if is_unspaced(before[-1]) or is_unspaced(after[0]) or is_opening(before):
        return False
    return not (is_punctuation(after) and after[0] in ",.;:!?)]}…%”»،؟।")


def usual_space(before: str, word: str) -> bool:
    """The same, but `before` is empty for a text's first word, which has a space as Whisper's first has."""
    return needs_space(before, word) if before else not is_unspaced(word[0])


def ends_sentence(text: str) -> bool:
    return text.rstrip("\"'”’»」』)").endswith(_SENTENCE_ENDS)


def ends_clause(text: str) -> bool:
    return text.endswith(_CLAUSE_ENDS)
