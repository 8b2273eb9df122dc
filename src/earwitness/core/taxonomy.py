"""The class names and their kinds."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def data_table(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent.parent / "data" / f"{name}.toml").read_text("utf-8"))


_TABLE = data_table("classes")

VOCAL: tuple[str, ...] = tuple(_TABLE["vocal"])
BACKGROUND: tuple[str, ...] = tuple(_TABLE["background"])
CLASSES = VOCAL + BACKGROUND
MANNERS: tuple[str, ...] = tuple(_TABLE["manners"])
SPELLED_OUT: dict[str, str] = _TABLE["spelled_out"]
MNV17: dict[str, str] = data_table("mnv17")  # that corpus's tags, each with its class

IN_ANY_SPEECH = frozenset({"breath", "lip_smack"})  # plain speech holds these, unmarked
SPEECH = "speech"  # a network output beside the classes; it gates the recogniser

_ALL_VOCAL = frozenset(VOCAL) | frozenset(_TABLE["other_vocal"])


def is_vocal_class(label: str) -> bool:
    """Whether a speaker makes this sound. A name that is not built in counts as background."""
    return label in _ALL_VOCAL
