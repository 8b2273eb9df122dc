"""MNV-17's measures for tagged transcripts, with word error rate and each tag's F1."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from rapidfuzz.distance import Levenshtein

from earwitness.core import taxonomy
from earwitness.merge.tag_text import Tagged

NEAR = 1  # how many words from its place a tag may stand
RATES = ("cer", "cer_without_tags", "wer")


def score(pairs: Sequence[tuple[Tagged, Tagged]]) -> dict[str, Any]:
    """Of (reference, hypothesis) pairs. Rates are means over utterances; `pooled` divides all errors by all units."""
    scored_spans = {*taxonomy.MNV17.values(), *(tag.name for reference, _ in pairs for tag in reference.tags)}
    errors: Counter[str] = Counter()
    units: Counter[str] = Counter()
    summed_rates = dict.fromkeys(RATES, 0.0)
    true: Counter[str] = Counter()
    said: Counter[str] = Counter()
    right: Counter[str] = Counter()
    exact = 0
    for reference, whole in pairs:
        hypothesis = Tagged(whole.words, [tag for tag in whole.tags if not tag.span or tag.name in scored_spans])
        for rate, expected, found in zip(RATES, _units(reference), _units(hypothesis), strict=True):
            distance = Levenshtein.distance(expected, found)
            errors[rate] += distance
            units[rate] += len(expected)
            summed_rates[rate] += distance / max(1, len(expected))
        true_names = [tag.name for tag in reference.tags]
        said_names = [tag.name for tag in hypothesis.tags]
        if true_names == said_names:
            exact += 1
        true.update(true_names)
        said.update(said_names)
        right.update(_in_place(reference, hypothesis))
    tags = {name: _f1(true[name], said[name], right[name]) for name in sorted(true | said)}
    return {rate: summed_rates[rate] / len(pairs) for rate in RATES} | {
        "tag_accuracy": exact / len(pairs),
        "tag_f1": _f1(true.total(), said.total(), right.total())["f1"] if tags else 1.0,
        "pooled": {rate: errors[rate] / max(1, units[rate]) for rate in RATES},
        "tags": tags,
        "utterances": len(pairs),
    }


def _units(text: Tagged) -> tuple[Sequence[str], ...]:
    """What each of RATES counts."""
    with_tags = [list(word) for word in text.words]
    for tag in reversed(text.tags):
        with_tags.insert(tag.slot, [f"[{tag.name}]"])
    return [unit for word in with_tags for unit in word], "".join(text.words), text.words


def _in_place(reference: Tagged, hypothesis: Tagged) -> list[str]:
    """The names of the tags that stand by a true one."""
    places = _same_slots(hypothesis.words, reference.words)
    free = list(reference.tags)
    hits = []
    for tag in hypothesis.tags:
        near = range(min(places[tag.slot]) - NEAR, max(places[tag.slot]) + NEAR + 1)
        match = next((true for true in free if true.name == tag.name and true.slot in near), None)
        if match:
            free.remove(match)
            hits.append(tag.name)
    return hits


def _same_slots(hypothesis: Sequence[str], reference: Sequence[str]) -> dict[int, list[int]]:
    """For each place between the hypothesis's words, those in the reference that the words' alignment gives it."""
    places: dict[int, list[int]] = defaultdict(list, {0: [0]})
    for step in Levenshtein.opcodes(hypothesis, reference):
        word_for_word = step.src_end - step.src_start == step.dest_end - step.dest_start
        for slot in range(step.src_start, step.src_end + 1):
            if word_for_word:
                places[slot].append(step.dest_start + slot - step.src_start)
            else:
                places[slot] += [step.dest_start, step.dest_end]
    return places


def _f1(true: int, said: int, right: int) -> dict[str, float]:
    rates = {"precision": right / max(1, said), "recall": right / max(1, true), "f1": 2 * right / max(1, true + said)}
    return {"true": true, "said": said} | rates
