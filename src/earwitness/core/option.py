"""Marks that make a field or a parameter an option of the command line, with its help and limits."""

import re
from collections.abc import Iterable


class Option:
    def __init__(self, *names: str, min: float | None = None, max: float | None = None, **settings: str | bool) -> None:
        self.names, self.limits, self.settings = names, (min, max), settings


class Argument(Option):
    pass


def split_list(values: Iterable[str] | None) -> list[str]:
    """The items of an option that may be repeated, and may hold several."""
    if isinstance(values, str):
        values = [values]
    return [item.strip() for value in values or [] for item in re.split("[,;]", value) if item.strip()]
