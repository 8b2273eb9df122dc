"""The grammar of tags, and tagged transcripts taken apart by it."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from earwitness.core.writing import is_punctuation, is_unspaced

_NAME = r"\s*([^\W\d][\w -]*?)(?: [\d.]+-[\d.]+)?\s*"  # with the times that --times adds
# `[name]`, `<name>` or `</name>`. The groups are the names of a point and of a span that opens.
TAG = re.compile(rf"[\[［]{_NAME}[\]］]|<(?:/[\w ]+|{_NAME})>")


class Tag(NamedTuple):
    name: str
    slot: int  # how many words come before it
    span: bool = False  # written as <name> ... </name>


class Tagged(NamedTuple):
    words: list[str]
    tags: list[Tag]


def pieces(text: str) -> list[tuple[str, str]]:
    """Each stretch of plain text, with the name of the tag after it. After the last, and a span's end, that is ''."""
    parts = TAG.split(text)
    names = [point or span or "" for point, span in zip(parts[1::3], parts[2::3], strict=True)]
    return list(zip(parts[::3], [re.sub("[ -]+", "_", name.casefold()) for name in (*names, "")], strict=True))


def tag_names(text: str) -> list[str]:
    return [name for _, name in pieces(text) if name]


def parse(text: str) -> Tagged:
    found = Tagged([], [])
    for (plain, name), mark in zip(pieces(text), [*TAG.finditer(text), None], strict=True):
        found.words.extend(plain_words(plain))
        if name and mark:
            found.tags.append(Tag(name, len(found.words), mark[0].startswith("<")))
    return found


def plain_words(text: str) -> list[str]:
    """In lower case and without punctuation. In a script without spaces, each character is a word."""
    spaced = []
    for character in unicodedata.normalize("NFKC", text).casefold():
        if is_punctuation(character):
            spaced.append("" if character in "'’" else " ")
        elif unicodedata.category(character) != "Cf":
            spaced.append(f" {character} " if is_unspaced(character) else character)
    return "".join(spaced).split()


def written(parts: Sequence[tuple[str, str]]) -> str:
    """The inverse of `pieces`, with one space round each tag, or none in a script without spaces."""
    unspaced = any(map(is_unspaced, "".join(plain for plain, _ in parts)))
    text = ""
    for plain, name in parts:
        tag = f"[{name}]" if name else ""
        text += plain.strip() + tag if unspaced else f"{plain} {tag} "
    return re.sub(r" ([,.;:!?])", r"\1", " ".join(text.split()))


def without_tags(text: str) -> str:
    return written([(plain, "") for plain, _ in pieces(text)])
