"""Finding each sentence of a script among the words that were recognised in its reading."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from earwitness.core.records import Floats

WORST = 0.55  # the share of wrong words from which a passage is not that sentence
AS_GOOD = 0.06  # a later take with this much more wrong still replaces an earlier one
ALIKE = 0.5  # the cost under which a word counts as heard


class Take(NamedTuple):
    """Words from `first` to `stop`. Both ends match the sentence, which has `head` and `tail` words beyond them."""

    first: int
    stop: int
    head: int
    tail: int
    error: float

    def clashes(self, other: "Take") -> bool:
        """One word may be shared: `... it. It ...`, where the recogniser wrote only one."""
        shared = min(self.stop, other.stop) - max(self.first, other.first)
        return shared > (min(self.stop - self.first, other.stop - other.first) > 2)


def find_takes(sentences: Sequence[Sequence[str]], heard: Sequence[str]) -> list[Take | None]:
    """Each sentence's last good reading. The script's order decides between sentences that are alike."""
    if not heard:
        return [None] * len(sentences)
    vocabulary, spoken = np.unique(heard, return_inverse=True)
    options = [_readings(sentence, vocabulary.tolist(), spoken) for sentence in sentences]
    chosen = _in_order(options, [len(sentence) for sentence in sentences])
    for index, takes in enumerate(options):  # a line that was read again later, or made up for at the end
        others = [take for at, take in enumerate(chosen) if take and at != index]
        free = [take for take in takes if not any(map(take.clashes, others))]
        if len(sentences[index]) > 3 or chosen[index]:
            good = [take for take in free if take.error <= min(other.error for other in free) + AS_GOOD]
            chosen[index] = good[-1] if good else chosen[index]
    return chosen


def _readings(sentence: Sequence[str], vocabulary: Sequence[str], spoken: NDArray[np.intp]) -> list[Take]:
    """Every passage that is like the sentence, in order of time."""
    if not sentence:
        return []
    costs = process.cdist(sentence, vocabulary, scorer=Levenshtein.normalized_distance)[:, spoken]
    table = _table(costs)
    ends, takes = table[-1] / len(sentence), list[Take]()
    for stop in sorted(np.flatnonzero(ends < WORST).tolist(), key=ends.__getitem__):
        if all(not take.first < stop <= take.stop + take.tail for take in takes):
            take = _trace(table, costs, stop)
            takes += [take] if take and not any(map(take.clashes, takes)) else []
    return sorted(takes)


def _table(costs: Floats) -> NDArray[np.float64]:
    """The edit distance of each of the sentence's beginnings to the best passage that ends at each word."""
    table = np.zeros((len(costs) + 1, costs.shape[1] + 1))
    ramp = np.arange(table.shape[1])
    for row, cost in enumerate(costs, 1):
        table[row] = table[row - 1] + 1
        np.minimum(table[row, 1:], table[row - 1, :-1] + cost, out=table[row, 1:])
        table[row] = np.minimum.accumulate(table[row] - ramp) + ramp
    return table


def _trace(table: NDArray[np.float64], costs: Floats, stop: int) -> Take | None:
    row, column, matches = len(costs), stop, []
    while row and column:
        cost = costs[row - 1, column - 1]
        if abs(table[row, column] - table[row - 1, column - 1] - cost) < 1e-6:
            row, column = row - 1, column - 1
            matches += [(row, column)] * bool(cost < ALIKE)
        elif abs(table[row, column] - table[row - 1, column] - 1) < 1e-6:
            row -= 1
        else:
            column -= 1
    if len(matches) < len(costs) * (1 - WORST):
        return None
    (last_row, last), (first_row, first) = matches[0], matches[-1]
    return Take(first, last + 1, first_row, len(costs) - 1 - last_row, float(table[-1, stop]) / len(costs))


def _in_order(options: Sequence[Sequence[Take]], sizes: Sequence[int]) -> list[Take | None]:
    """The takes, in the order of the script, that match the most words."""
    chains: list[tuple[float, int, Take, int]] = []  # words matched, sentence, its take, the chain that it extends
    for index, takes in enumerate(options):
        before = list(enumerate(chains))
        for take in takes:
            earlier = [(c[0], at) for at, c in before if c[2].first < take.first and not take.clashes(c[2])]
            total, parent = max(earlier, default=(0.0, -1))
            chains.append((total + sizes[index] * (1 - take.error), index, take, parent))
    chosen: list[Take | None] = [None] * len(options)
    at = max(range(len(chains)), key=lambda at: (chains[at][0], at), default=-1)
    while at >= 0:
        _, index, chosen[index], at = chains[at]
    return chosen
