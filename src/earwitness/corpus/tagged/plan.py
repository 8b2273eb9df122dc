"""Which tags each sentence of a corpus gets."""

import random
from collections import Counter
from collections.abc import Sequence

from earwitness.core import taxonomy
from earwitness.corpus.tagged.script_file import POSITIONS, Entry
from earwitness.errors import OptionError
from earwitness.merge.tag_text import tag_names

SHARES = (5, 3, 2)  # of sentences with one, two and three tags


def tag_plan(tags: Sequence[str], count: int, seed: int, repeats: int = 1) -> list[tuple[str, ...]]:
    """Every tag is used about equally often, alone and in all. A combination is used for `repeats` sentences."""
    if not tags:
        raise OptionError("there are no tags to plan with")
    rng, used = random.Random(seed), Counter[str]()
    bounds = [round(count * sum(SHARES[:size]) / sum(SHARES)) for size in range(len(SHARES) + 1)]
    plan: list[tuple[str, ...]] = []
    for size, bound in enumerate(bounds[1:], 1):
        while len(plan) < bound:
            times, chosen = 1 if size == 1 else min(repeats, bound - len(plan)), []
            for _ in range(size):  # the slack lets a tag come twice in one sentence
                chosen.append(min(tags, key=lambda tag: used[tag] + rng.random() * (1 if size == 1 else 2 * times)))
                used[chosen[-1]] += times
            plan += [tuple(chosen)] * times
    rng.shuffle(plan)
    return plan


def plan_script(tags: Sequence[str], count: int, seed: int) -> list[Entry]:
    """As in MNV-17, a single tag goes in turn to each part of its sentence, and a combination gets up to five."""
    names = tag_names("".join(f"[{tag.strip('[]')}]" for tag in tags))
    if len(names) != len(tags):
        raise OptionError(f"a tag is a name of letters, digits and underscores, got {', '.join(tags)}")
    names = list(dict.fromkeys(names or taxonomy.MNV17))
    themes, seen, entries = taxonomy.data_table("scripts")["themes"], Counter[tuple[str, ...]](), []
    for number, chosen in enumerate(tag_plan(names, count, seed, repeats=min(5, 1 + count // (20 * len(names)))), 1):
        position = POSITIONS[(seen[chosen] + names.index(chosen[0])) % len(POSITIONS)] if len(chosen) == 1 else ""
        entries.append(Entry(number, list(chosen), position, themes[(number + seed) % len(themes)]))
        seen[chosen] += 1
    return entries
