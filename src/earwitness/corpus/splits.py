"""Splits that share no speaker."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from earwitness.corpus.manifest import Row, group_draw
from earwitness.errors import OptionError


def by_speaker(rows: Sequence[Row], shares: Mapping[str, float], named: Mapping[str, Sequence[str]]) -> list[Row]:
    """Each held-out split gets its `named` groups, or else whole groups up to about its share of the clips."""
    sizes = Counter(row.group or row.audio for row in rows)
    chosen: dict[str, str] = {}
    for split, names in named.items():
        for name in names:
            groups = [group for group in sizes if name.lower() in (group.lower(), group.lower().partition(":")[2])]
            if not groups or any(chosen.get(group, split) != split for group in groups):
                raise OptionError(f"{name} is named for two splits" if groups else f"no clip has the speaker {name}")
            chosen |= dict.fromkeys(groups, split)
    for split, share in shares.items():
        missing = 0 if named.get(split) else share * len(rows)
        free = sorted(set(sizes) - set(chosen), key=group_draw)
        for group in free:
            if sizes[group] <= 2 * missing and len(chosen) < len(sizes) - 1:
                chosen[group], missing = split, missing - sizes[group]
        if share and free and split not in chosen.values():
            chosen[min(free, key=sizes.__getitem__)] = split
    if len(chosen) == len(sizes):
        raise OptionError(f"of {len(sizes)} speaker(s), none is left to train on: hold out fewer")
    return [replace(row, split=chosen.get(row.group or row.audio, "train")) for row in rows]
