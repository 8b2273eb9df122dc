"""Which tags each sentence of a corpus gets."""

import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from earwitness.core import taxonomy
from earwitness.corpus.manifest import check_new
from earwitness.corpus.tagged.script_file import POSITIONS, Entry, as_tag_names, write_entries
from earwitness.errors import OptionError
from earwitness.files.atomic import sole_writer

SHARES = (5, 3, 2)  # of sentences with one, two and three tags
MOST_REPEATS = 5  # sentences with the same combination of tags


def write_plan(out: Path, tags: Sequence[str], count: int, seed: int) -> Counter[str]:
    """Gives how often each tag is planned."""
    with sole_writer(out):
        check_new(out)
        entries = plan_script(tags, count, seed)
        write_entries(out, entries)
    return Counter(tag for entry in entries for tag in entry.tags)


def plan_script(tags: Sequence[str], count: int, seed: int) -> list[Entry]:
    """As in MNV-17, a single tag goes in turn to each part of its sentence, and a combination gets up to five."""
    try:
        names = list(dict.fromkeys(as_tag_names(tags) or taxonomy.MNV17))
    except ValueError as error:
        raise OptionError(str(error)) from error
    themes = taxonomy.data_table("scripts")["themes"]
    repeats = min(MOST_REPEATS, 1 + count // (20 * len(names)))
    used_alone: Counter[str] = Counter()
    entries = []
    for number, chosen in enumerate(tag_plan(names, count, seed, repeats), 1):
        position = ""
        if len(chosen) == 1:
            (tag,) = chosen
            position = POSITIONS[(used_alone[tag] + names.index(tag)) % len(POSITIONS)]
            used_alone[tag] += 1
        entries.append(Entry(number, list(chosen), position, themes[(number + seed) % len(themes)]))
    return entries


def tag_plan(tags: Sequence[str], count: int, seed: int, repeats: int = 1) -> list[tuple[str, ...]]:
    """Every tag is used about equally often, alone and in all. A combination is used for `repeats` sentences."""
    if not tags:
        raise OptionError("there are no tags to plan with")
    rng = random.Random(seed)
    used: Counter[str] = Counter()

    def rarest(slack: float) -> str:
        return min(tags, key=lambda tag: used[tag] + rng.random() * slack)

    plan: list[tuple[str, ...]] = []
    for size in range(1, len(SHARES) + 1):
        wanted = round(count * sum(SHARES[:size]) / sum(SHARES))
        while len(plan) < wanted:
            sentences = 1
            slack = 1
            if size > 1:
                sentences = min(repeats, wanted - len(plan))
                slack = 2 * sentences  # it lets a tag come twice in one sentence
            chosen = []
            for _ in range(size):
                tag = rarest(slack)
                chosen.append(tag)
                used[tag] += sentences
            plan += [tuple(chosen)] * sentences
    rng.shuffle(plan)
    return plan
