"""Which language subtitles are in, and its words that decide where they may break."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from functools import cache

from earwitness.core.languages import language_code
from earwitness.core.taxonomy import data_table

_SAMPLE = 5000  # characters that show a text's script
_KANA = ("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA")
_LETTERS_PER_IDEOGRAPH = 3  # so that a few English words do not outweigh a Chinese sentence


@dataclass(frozen=True)
class Language:
    """The fields are explained in data/breaks.toml."""

    code: str
    before: frozenset[str]
    rather_not: frozenset[str]
    clinging: frozenset[str]
    never_after: frozenset[str]
    titles: frozenset[str]
    abbreviations: frozenset[str]
    openers: frozenset[str]
    ordinals: bool


def language_of(stated: str | None, text: str) -> Language:
    """The stated language, unless the text's script is not its own. Otherwise the script decides."""
    table = data_table("breaks")
    script, has_kana = _script(text)
    code = language_code(stated or "")
    if code in table and script in (None, table[code]["script"]):
        return _language(code, (code,))
    of_script = tuple(known for known, entry in table.items() if entry["script"] == script)
    if script == "CJK" and has_kana:
        return _language("ja", ())
    if code and code not in table:
        return _language(code, of_script)
    return _language(of_script[0] if of_script else "", of_script)


def _script(text: str) -> tuple[str | None, bool]:
    """That of most letters, and whether any are Japanese syllables."""
    scripts = Counter(unicodedata.name(letter, "").partition(" ")[0] for letter in text[:_SAMPLE] if letter.isalpha())
    kana = sum(scripts.pop(name, 0) for name in _KANA)
    scripts["CJK"] = _LETTERS_PER_IDEOGRAPH * (scripts["CJK"] + kana)
    scripts["HANGUL"] *= _LETTERS_PER_IDEOGRAPH
    script, count = scripts.most_common(1)[0]
    return (script if count else None), kana > 0


@cache
def _language(code: str, candidates: tuple[str, ...]) -> Language:
    """It has the abbreviations of all the `candidates`, the languages that it could be, and the titles of English."""

    def words(key: str, *codes: str) -> frozenset[str]:
        entries = (data_table("breaks").get(each, {}) for each in codes)
        return frozenset(word for entry in entries for word in entry.get(key, "").split())

    is_certain = len(candidates) == 1
    foreign_titles = frozenset() if is_certain else words("titles", *candidates)
    return Language(
        code=code,
        before=words("before", code),
        rather_not=words("rather_not", code),
        clinging=words("clinging", code),
        never_after=words("never_after", code),
        titles=words("titles", code) | {"mr", "mrs", "dr"},
        abbreviations=words("abbreviations", code, *candidates) | foreign_titles,
        openers=words("openers", code) | words("before", code) | words("rather_not", code) | words("never_after", code),
        ordinals=data_table("breaks").get(code, {}).get("ordinals", False),
    )
