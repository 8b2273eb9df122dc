"""What a writing system says about spaces."""

import re
import unicodedata

# Thai and Lao, Tibetan, Myanmar, Khmer, CJK punctuation and kana, Han, full-width forms. Korean has spaces.
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u2e80-\u312f\u31f0-\u31ff\u3400-\u9fff"
    "\uf900-\ufaff\uff00-\uff9f\U00020000-\U0003ffff]"
)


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
