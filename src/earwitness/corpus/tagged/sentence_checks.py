"""Whether a language model's answer is the sentence that was planned."""

import re

from earwitness.core import taxonomy
from earwitness.core.writing import is_unspaced
from earwitness.corpus.tagged.script_file import Entry
from earwitness.merge.tag_text import Tagged, parse, without_tags

FEWEST_WORDS, MOST_WORDS = 4, 80
ECHO = 6  # words in a row that an answer may not share with the request
OWN_SCRIPT = 0.9  # the share of its letters that must be of the language's script

_MARKUP = re.compile(r"[][<>(){}（）【】*#]")
_UNSPACED_LANGUAGES = re.compile("(?i)chinese|mandarin|cantonese|japanese")


def fault(text: str, entry: Entry, language: str) -> str:
    """Why this is not the sentence that was asked for, or ''."""
    sentence = parse(text)
    plain = without_tags(text)
    if "\n" in text:
        return "it is not on one line"
    if sorted(tag.name for tag in sentence.tags) != sorted(entry.tags):
        return "it does not have exactly the tags listed"
    if any(tag.span for tag in sentence.tags) or _MARKUP.search(plain):
        return "it has other brackets or markup"
    if not FEWEST_WORDS <= len(sentence.words) <= MOST_WORDS:
        return f"it does not have {FEWEST_WORDS} to {MOST_WORDS} words"
    if _phrases(text) & _phrases(taxonomy.data_table("scripts")["request"]):
        return "it repeats the request"
    if any(map(str.isdigit, plain)):
        return "it has digits"
    if _in_another_script(plain, language):
        return "it is in another language"
    if entry.position and entry.position != _position(sentence):
        return "the tag is in the wrong place"
    return ""


def _phrases(text: str) -> set[tuple[str, ...]]:
    words = parse(text).words
    return {tuple(words[first : first + ECHO]) for first in range(len(words) - ECHO + 1)}


def _in_another_script(text: str, language: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    if _UNSPACED_LANGUAGES.search(language):
        own = [letter for letter in letters if is_unspaced(letter)]
    elif language.lower() == "english":
        own = [letter for letter in letters if letter.isascii()]
    else:
        return False
    return len(own) / max(1, len(letters)) < OWN_SCRIPT


def _position(sentence: Tagged) -> str:
    """Of its first tag."""
    if not sentence.tags:
        return ""
    slot = sentence.tags[0].slot
    if slot == 0:
        return "beginning"
    return "end" if slot == len(sentence.words) else "middle"
