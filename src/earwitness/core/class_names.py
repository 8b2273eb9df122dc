"""Other people's names for sounds, mapped to classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

from earwitness.core import taxonomy
from earwitness.core.taxonomy import data_table


class Labels:
    """Maps whole names and AudioSet ids, never parts of names, and counts what it cannot map."""

    def __init__(self, own: Mapping[str, str] | None = None, *, keep: bool = False, audioset: bool = False) -> None:
        """`own` wins over the tables. `keep` makes a new class of an unknown name. `audioset` reads its names."""
        aliases, ontology = data_table("labels"), data_table("audioset")
        pairs = [(key, label) for label, entries in ontology.items() for key in entries]
        if audioset:
            pairs += [(name, label) for label, entries in ontology.items() for name in entries.values()]
            pairs += [("Shatter", "glass_break")]  # its name in other releases
        else:
            pairs += [
                (name, label) for label in {*taxonomy.CLASSES, *aliases} for name in [label, *aliases.get(label, [])]
            ]
            pairs += taxonomy.MNV17.items()
        self._table = {_key(name): label for name, label in [*pairs, *(own or {}).items()]}
        self._keep = keep
        self.unmapped: Counter[str] = Counter()

    @property
    def classes(self) -> list[str]:
        return sorted(set(self._table.values()))

    def __call__(self, name: str) -> str | None:
        if label := self._table.get(_key(name)):
            return label
        self.unmapped[name] += 1
        return _key(name).replace(" ", "_") if self._keep else None


def _key(name: str) -> str:
    return re.sub(r"[\s_\-<>\[\]().\ufe0f]+", " ", unicodedata.normalize("NFKC", name)).strip().casefold()
