"""How a namer does on held-out speakers."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from earwitness.bursts.heads import Heads
from earwitness.bursts.lexicon import NO_BURST
from earwitness.bursts.namer import GATE
from earwitness.training.bursts.examples import NEGATIVES
from earwitness.training.bursts.fit import EncodedExamples, fit_heads

GATES = (0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
LEAST_PRECISION, FEWEST_GIVEN = 0.75, 15  # for a finer name
FEWEST_CUTS = 10  # of a class in a source, for the cross-source table


def _mean(flags: Any) -> float | None:
    return round(float(np.mean(flags)), 3) if len(flags) else None


def finer_names(heads: Heads, held_out: EncodedExamples) -> dict[str, dict[str, Any]]:
    """Each name's lowest threshold at which it is mostly right, or None, with its figures there."""
    _, name_probs = heads(held_out.vectors)
    found = {}
    for column, name in enumerate(heads.names):
        known = ~np.isnan(held_out.names[:, column])
        probs = name_probs[known, column]
        truth = held_out.names[known, column] == 1
        found[name] = {"cuts": len(truth), "share": _mean(truth), "threshold": None}
        for threshold in (0.9, 0.8, 0.7, 0.6):
            given = probs >= threshold
            if given.sum() >= FEWEST_GIVEN and truth[given].mean() >= max(LEAST_PRECISION, truth.mean() + 0.05):
                found[name] |= {"threshold": threshold, "precision": _mean(truth[given]), "recall": _mean(given[truth])}
    return found


def report(heads: Heads, held_out: EncodedExamples) -> dict[str, Any]:
    probs, _ = heads(held_out.vectors)
    labels = held_out.labels
    said = np.array(heads.classes)[probs[:, :-1].argmax(axis=1)]
    no_burst = probs[:, heads.classes.index(NO_BURST)]
    is_burst = labels != NO_BURST
    gated = np.where(no_burst >= GATE, NO_BURST, said)

    recall = {}
    for label in heads.classes[:-1]:
        answers = said[labels == label]
        recall[label] = {"cuts": len(answers), "recall": _mean(answers == label)}
    gates = {}
    for gate in GATES:
        rejected = {f"{kind}_rejected": _mean(no_burst[held_out.kinds == kind] >= gate) for kind in NEGATIVES}
        gates[str(gate)] = {"bursts_kept": _mean(no_burst[is_burst] < gate)} | rejected
    return {
        "accuracy": _mean((said == labels)[is_burst]),
        "recall": recall,
        "confusion": {label: dict(Counter(gated[labels == label].tolist()).most_common()) for label in heads.classes},
        "negatives": {kind: int((held_out.kinds == kind).sum()) for kind in NEGATIVES},
        "gates": gates,
    }


def cross_source(train: EncodedExamples, held_out: EncodedExamples, steps: int) -> dict[str, dict[str, dict[str, Any]]]:
    """One head for each source, scored on every source by its mean recall over the classes that the two share."""
    testable = _testable_classes(held_out)
    table: dict[str, dict[str, dict[str, Any]]] = {}
    for source in sorted(set(testable) & set(train.sources.tolist())):
        heads = fit_heads(train.where(train.sources == source), "", 1, steps)
        table[source] = {}
        for other, classes in sorted(testable.items()):
            shared = sorted(classes.intersection(heads.classes))
            if len(shared) > 1:
                recall = _mean_recall(heads, held_out.where(held_out.sources == other), shared)
                table[source][other] = {"classes": len(shared), "recall": recall}
    return table


def _testable_classes(held_out: EncodedExamples) -> dict[str, set[str]]:
    """By source, for the sources that have enough cuts of several classes."""
    classes = defaultdict(set)
    sizes = Counter(zip(held_out.sources.tolist(), held_out.labels.tolist(), strict=True))
    for (source, label), size in sizes.items():
        if source and size >= FEWEST_CUTS:
            classes[source].add(label)
    return {source: labels for source, labels in classes.items() if len(labels) > 1}


def _mean_recall(heads: Heads, examples: EncodedExamples, classes: list[str]) -> float | None:
    """When the heads choose among these classes alone."""
    probs, _ = heads(examples.vectors)
    columns = [heads.classes.index(label) for label in classes]
    said = np.array(classes)[probs[:, columns].argmax(axis=1)]
    return _mean([np.mean(said[examples.labels == label] == label) for label in classes])
