"""Splits that share no speaker."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from earwitness.corpus.manifest import Row, group_draw, read_manifests, split_name, write_manifest
from earwitness.errors import OptionError


def split_manifests(
    manifests: Sequence[Path],
    out: Path,
    shares: Mapping[str, float],
    named: Mapping[str, Sequence[str]],
    only: str | None = None,
) -> dict[str, tuple[int, int]]:
    """Write the clips, or those of the split `only`, in new splits. Gives each one's numbers of speakers and clips."""
    rows = read_manifests(manifests)
    if only:
        rows = [row for row in rows if row.split == split_name(only)]
    rows = by_speaker(rows, shares, named)
    write_manifest(out, rows)
    clips = Counter(row.split for row in rows)
    speakers = Counter({_speaker(row): row.split for row in rows}.values())
    return {split: (speakers[split], count) for split, count in clips.items()}


def by_speaker(rows: Sequence[Row], shares: Mapping[str, float], named: Mapping[str, Sequence[str]]) -> list[Row]:
    """Each held-out split gets its `named` groups, or else whole groups up to about its share of the clips."""
    sizes = Counter(map(_speaker, rows))
    held_out = _named_speakers(list(sizes), named)
    for split, share in shares.items():
        missing = 0 if named.get(split) else share * len(rows)
        free = sorted(set(sizes) - set(held_out), key=group_draw)
        for speaker in free:
            leaves_one_to_train_on = len(held_out) < len(sizes) - 1
            if sizes[speaker] <= 2 * missing and leaves_one_to_train_on:
                held_out[speaker] = split
                missing -= sizes[speaker]
        if share and free and split not in held_out.values():
            held_out[min(free, key=sizes.__getitem__)] = split
    if len(held_out) == len(sizes):
        raise OptionError(f"of {len(sizes)} speaker(s), none is left to train on: hold out fewer")
    return [replace(row, split=held_out.get(_speaker(row), "train")) for row in rows]


def _named_speakers(speakers: Sequence[str], named: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The split of each. A name may leave out the `source:` that an importer puts before it."""
    splits: dict[str, str] = {}
    for split, names in named.items():
        for name in names:
            found = [each for each in speakers if name.lower() in (each.lower(), each.lower().partition(":")[2])]
            if not found:
                raise OptionError(f"no clip has the speaker {name}")
            for speaker in found:
                if splits.setdefault(speaker, split) != split:
                    raise OptionError(f"{name} is named for two splits")
    return splits


def _speaker(row: Row) -> str:
    return row.group or row.audio
