"""The class names and their kinds."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any


@cache
def data_table(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text("utf-8"))


_TABLE = data_table("classes")

SPEAKER: tuple[str, ...] = tuple(_TABLE["speaker"])
BACKGROUND: tuple[str, ...] = tuple(_TABLE["background"])
CLASSES = SPEAKER + BACKGROUND
MANNERS: tuple[str, ...] = tuple(_TABLE["manners"])
SPELLED_OUT: dict[str, str] = _TABLE["spelled_out"]

IN_ANY_SPEECH = frozenset({"breath", "lip_smack"})  # plain speech holds these, unmarked
SPEECH = "speech"  # a network output beside the classes; it gates the recogniser

_ALL_SPEAKER = frozenset(SPEAKER) | frozenset(_TABLE["other_speaker"])


def is_speaker(label: str) -> bool:
    """Whether a speaker makes this sound. Any other name counts as background."""
    return label in _ALL_SPEAKER
