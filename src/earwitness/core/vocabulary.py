"""From what users call a sound to its class, and from a class to readable words."""

from collections.abc import Collection
from functools import cache

from earwitness.core.class_names import Labels
from earwitness.core.taxonomy import data_table, unknown_class

PHRASES: dict[str, list[str]] = data_table("phrases")


def phrase(label: str, finite: bool = False) -> str:
    """`dog barking`, or `dog barks`."""
    return PHRASES[label][finite] if label in PHRASES else label.replace("_", " ")


@cache
def _labels(keep: bool) -> Labels:
    return Labels({name: label for label, names in PHRASES.items() for name in (*names, label)}, keep=keep)


def known_class(name: str) -> str | None:
    """The built-in class for `Laughter`, `(laughs)` or `dog barking`."""
    label = _labels(False)(name)
    return label if label in PHRASES else None


def any_class(name: str) -> str:
    """The same, but any other name is a class of its own."""
    return known_class(name) or _labels(True)(name) or name


def chosen_class(name: str, present: Collection[str]) -> str:
    """The class that an option names: a built-in one, or one of those `present`."""
    if name in present:
        return name
    if known_class(name) or any_class(name) in present:
        return any_class(name)
    raise unknown_class(name, [*PHRASES, *present])
