"""From what users and data sets call a sound to its class, and from a class to readable words."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache

from earwitness.core import taxonomy
from earwitness.core.taxonomy import data_table
from earwitness.errors import OptionError


class ClassMapper:
    """Maps whole names and AudioSet ids, never parts of names, and counts what it cannot map."""

    def __init__(self, own: Mapping[str, str] | None = None, *, keep: bool = False, audioset: bool = False) -> None:
        """`own` wins over the tables. `keep` makes a new class of an unknown name. `audioset` reads its names."""
        aliases, ontology = data_table("labels"), data_table("audioset")
        names = {key: label for label, entries in ontology.items() for key in entries}
        if audioset:
            names |= {name: label for label, entries in ontology.items() for name in entries.values()}
            names["Shatter"] = "glass_break"  # its name in other releases
        else:
            names |= {label: label for label in (*taxonomy.CLASSES, *aliases)}
            names |= {name: label for label, others in aliases.items() for name in others}
            names |= taxonomy.MNV17
        self._table = {_key(name): label for name, label in [*names.items(), *(own or {}).items()]}
        self._keep = keep
        self.unmapped: Counter[str] = Counter()

    @property
    def classes(self) -> list[str]:
        return sorted(set(self._table.values()))

    def get(self, name: str) -> str | None:
        """The class that the tables give."""
        return self._table.get(_key(name))

    def __call__(self, name: str) -> str | None:
        if label := self.get(name):
            return label
        self.unmapped[name] += 1
        return _as_label(name) if self._keep else None


def known_class(name: str) -> str | None:
    """The built-in class for `Laughter`, `(laughs)` or `dog barking`, if there is one."""
    label = _with_phrases().get(name)
    return label if label in data_table("phrases") else None


def any_class(name: str) -> str:
    """The same, but any other name is a class of its own."""
    return _with_phrases().get(name) or _as_label(name) or name


def resolve_class(name: str, present: Collection[str] = ()) -> str:
    """The class that an option names: one of those `present` in a model or in results, or a built-in one."""
    for label in present:
        if _key(label) == _key(name):
            return label
    if known_class(name) or any_class(name) in present:
        return any_class(name)
    close = difflib.get_close_matches(name.lower(), [*data_table("phrases"), *present], 1)
    hint = f"did you mean {close[0]!r}?" if close else "`earwitness classes` lists them"
    raise OptionError(f"unknown class {name!r}: {hint}")


def phrase(label: str, finite: bool = False) -> str:
    """`dog barking`, or if `finite`, `dog barks`."""
    if label not in data_table("phrases"):
        return label.replace("_", " ")
    progressive, present_tense = data_table("phrases")[label]
    return str(present_tense if finite else progressive)


@cache
def _with_phrases() -> ClassMapper:
    return ClassMapper({name: label for label, names in data_table("phrases").items() for name in (*names, label)})


def _key(name: str) -> str:
    return re.sub(r"[\s_\-<>\[\]().\ufe0f]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()


def _as_label(name: str) -> str:
    return _key(name).replace(" ", "_")
