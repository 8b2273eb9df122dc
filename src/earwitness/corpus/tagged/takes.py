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
FEWEST_OUT_OF_ORDER = 4  # words: a shorter sentence could be matched by chance anywhere


class Take(NamedTuple):
    """Words from `first` to `stop`. Both ends match the sentence, which has `head` and `tail` words beyond them."""

    first: int
    stop: int
    head: int
    tail: int
    error: float

    def clashes(self, other: "Take") -> bool:
        """Longer takes may share one word: `... it. It ...`, where the recogniser wrote only one."""
        shared = min(self.stop, other.stop) - max(self.first, other.first)
        shorter = min(self.stop - self.first, other.stop - other.first)
        allowed = 1 if shorter > 2 else 0
        return shared > allowed


class _Chain(NamedTuple):
    """Takes of sentences in the script's order, by the last of them."""

    matched: float  # words, in all its takes
    sentence: int
    take: Take
    before: "_Chain | None"


def find_takes(sentences: Sequence[Sequence[str]], heard: Sequence[str]) -> list[Take | None]:
    """Each sentence's last good reading. The script's order decides between sentences that are alike."""
    if not heard:
        return [None] * len(sentences)
    vocabulary, spoken = np.unique(heard, return_inverse=True)
    candidates = [_candidates(sentence, vocabulary.tolist(), spoken) for sentence in sentences]
    chosen = _in_script_order(candidates, [len(sentence) for sentence in sentences])
    for index, takes in enumerate(candidates):  # a line that was read again later, or made up for at the end
        if chosen[index] is None and len(sentences[index]) < FEWEST_OUT_OF_ORDER:
            continue
        others = [take for at, take in enumerate(chosen) if take and at != index]
        free = [take for take in takes if not any(map(take.clashes, others))]
        if free:
            lowest_error = min(take.error for take in free)
            chosen[index] = [take for take in free if take.error <= lowest_error + AS_GOOD][-1]
    return chosen


def _candidates(sentence: Sequence[str], vocabulary: Sequence[str], spoken: NDArray[np.intp]) -> list[Take]:
    """Every passage that is like the sentence, in order of time."""
    if not sentence:
        return []
    costs = process.cdist(sentence, vocabulary, scorer=Levenshtein.normalized_distance)[:, spoken]
    table = _table(costs)
    errors = table[-1] / len(sentence)  # of the best passage that stops at each word
    takes: list[Take] = []
    for stop in sorted(np.flatnonzero(errors < WORST).tolist(), key=errors.__getitem__):
        if any(take.first < stop <= take.stop + take.tail for take in takes):
            continue
        take = _trace(table, costs, stop)
        if take and not any(map(take.clashes, takes)):
            takes.append(take)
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
    """Follow the table back from a passage's end. Rows are the sentence's words, and columns those heard."""
    row = len(costs)
    column = stop
    matches = []
    while row and column:
        cost = costs[row - 1, column - 1]
        if abs(table[row, column] - table[row - 1, column - 1] - cost) < 1e-6:
            row -= 1
            column -= 1
            if cost < ALIKE:
                matches.append((row, column))
        elif abs(table[row, column] - table[row - 1, column] - 1) < 1e-6:
            row -= 1
        else:
            column -= 1
    if len(matches) < len(costs) * (1 - WORST):
        return None
    first_row, first = matches[-1]
    last_row, last = matches[0]
    return Take(first, last + 1, first_row, len(costs) - 1 - last_row, float(table[-1, stop]) / len(costs))


def _in_script_order(candidates: Sequence[Sequence[Take]], sizes: Sequence[int]) -> list[Take | None]:
    """The takes, in the order of the script, that match the most words."""
    chains: list[_Chain] = []
    for sentence, takes in enumerate(candidates):
        of_earlier_sentences = list(chains)
        for take in takes:
            before = _best([c for c in of_earlier_sentences if c.take.first < take.first and not take.clashes(c.take)])
            matched = sizes[sentence] * (1 - take.error)
            if before:
                matched += before.matched
            chains.append(_Chain(matched, sentence, take, before))
    chosen: list[Take | None] = [None] * len(candidates)
    chain = _best(chains)
    while chain:
        chosen[chain.sentence] = chain.take
        chain = chain.before
    return chosen


def _best(chains: Sequence[_Chain]) -> _Chain | None:
    """Of equals, the last."""
    return max(reversed(chains), key=lambda chain: chain.matched, default=None)
