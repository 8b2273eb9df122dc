"""The kinds of burst, and the words for them."""

import re
from typing import Any

from earwitness.core.taxonomy import data_table

NO_BURST = "no_burst"
CLASSES: dict[str, dict[str, Any]] = data_table("bursts")["classes"]
NAMES: dict[str, dict[str, Any]] = data_table("bursts")["names"]


def family(label: str) -> str:
    return str(CLASSES.get(label, {}).get("family", label))


def noun(label: str) -> str:
    return str(CLASSES.get(label, {}).get("noun", label.replace("_", " ")))


def label_of(name: str) -> str | None:
    """The class of a finer name."""
    return str(NAMES[name]["label"]) if name in NAMES else None


def adjective(name: str) -> str:
    """What a finer name adds to its class: `relieved` for `relief sigh`."""
    return str(NAMES[name].get("adjective", name.split()[0])) if name in NAMES else ""


def mentions(text: str) -> dict[str, str]:
    """The classes that a text names, each with the noun that it uses."""
    named = {}
    for label, entry in CLASSES.items():
        for pattern, word in entry["words"].items():
            if re.search(rf"\b({pattern})(?<!breath(?=y))", text, re.IGNORECASE):  # "breathy" names no breath
                named[label] = word or noun(label)
    return named


def contradicts(text: str, label: str) -> bool:
    named = mentions(text)
    return bool(named) and label not in named
