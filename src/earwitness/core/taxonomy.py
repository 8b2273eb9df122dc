"""The class names and their kinds."""

import difflib
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from earwitness.errors import OptionError


@cache
def data_table(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent.parent / "data" / f"{name}.toml").read_text("utf-8"))


_TABLE = data_table("classes")

SPEAKER: tuple[str, ...] = tuple(_TABLE["speaker"])
BACKGROUND: tuple[str, ...] = tuple(_TABLE["background"])
CLASSES = SPEAKER + BACKGROUND
MANNERS: tuple[str, ...] = tuple(_TABLE["manners"])
SPELLED_OUT: dict[str, str] = _TABLE["spelled_out"]
MNV17: dict[str, str] = data_table("mnv17")  # that corpus's tags, each with its class

IN_ANY_SPEECH = frozenset({"breath", "lip_smack"})  # plain speech holds these, unmarked
SPEECH = "speech"  # a network output beside the classes; it gates the recogniser

_ALL_SPEAKER = frozenset(SPEAKER) | frozenset(_TABLE["other_speaker"])


def unknown_class(name: str, known: Iterable[str]) -> OptionError:
    close = difflib.get_close_matches(name.lower(), known, 1)
    hint = f"did you mean {close[0]!r}?" if close else "`earwitness classes` lists them"
    return OptionError(f"unknown class {name!r}: {hint}")


def is_speaker(label: str) -> bool:
    """Whether a speaker makes this sound. Any other name counts as background."""
    return label in _ALL_SPEAKER
