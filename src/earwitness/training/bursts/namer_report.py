"""How a namer does on held-out speakers."""

from collections import Counter
from typing import Any

import numpy as np

from earwitness.bursts.heads import Heads
from earwitness.bursts.lexicon import NO_BURST
from earwitness.bursts.namer import GATE
from earwitness.training.bursts.examples import NEGATIVES
from earwitness.training.bursts.fit import Table, fit_heads

GATES = (0.1, 0.2, 0.3, 0.5, 0.7, 0.9)
LEAST_PRECISION, FEWEST_GIVEN = 0.75, 15  # for a finer name
FEWEST_CUTS = 10  # of a class in a source, for the cross-source table


def _mean(flags: Any) -> float | None:
    return round(float(np.mean(flags)), 3) if len(flags) else None


def finer_names(heads: Heads, held_out: Table) -> dict[str, dict[str, Any]]:
    """Each name's lowest threshold at which it is mostly right, or None, with its figures there."""
    found = {}
    for name, probs, truth in zip(heads.names, heads(held_out.vectors)[1].T, held_out.names.T, strict=True):
        probs, truth = probs[~np.isnan(truth)], truth[~np.isnan(truth)] == 1
        found[name] = {"cuts": len(truth), "share": _mean(truth), "threshold": None}
        for threshold in (0.9, 0.8, 0.7, 0.6):
            given = probs >= threshold
            if given.sum() >= FEWEST_GIVEN and truth[given].mean() >= max(LEAST_PRECISION, truth.mean() + 0.05):
                found[name] |= {"threshold": threshold, "precision": _mean(truth[given]), "recall": _mean(given[truth])}
    return found


def report(heads: Heads, held_out: Table) -> dict[str, Any]:
    probs = heads(held_out.vectors)[0]
    said, nothing = np.array(heads.classes)[probs[:, :-1].argmax(axis=1)], probs[:, -1]
    labels, bursts = held_out.labels, held_out.labels != NO_BURST
    gated = np.where(nothing >= GATE, NO_BURST, said)
    return {
        "accuracy": _mean((said == labels)[bursts]),
        "recall": {
            c: {"cuts": int((labels == c).sum()), "recall": _mean(said[labels == c] == c)} for c in heads.classes[:-1]
        },
        "confusion": {c: dict(Counter(gated[labels == c].tolist()).most_common()) for c in heads.classes},
        "negatives": {kind: int((held_out.kinds == kind).sum()) for kind in NEGATIVES},
        "gates": {
            str(gate): {"bursts_kept": _mean(nothing[bursts] < gate)}
            | {f"{kind}_rejected": _mean(nothing[held_out.kinds == kind] >= gate) for kind in NEGATIVES}
            for gate in GATES
        },
    }


def cross_source(train: Table, held_out: Table, steps: int) -> dict[str, dict[str, dict[str, Any]]]:
    """One head for each source, scored on every source by its mean recall over the classes that the two share."""
    sizes = Counter(zip(held_out.sources.tolist(), held_out.labels.tolist(), strict=True))
    tested = {source: {c for (s, c), n in sizes.items() if s == source and n >= FEWEST_CUTS} for source, _ in sizes}
    tested = {source: classes for source, classes in tested.items() if source and len(classes) > 1}
    table: dict[str, dict[str, dict[str, Any]]] = {}
    for source in sorted(set(tested) & set(train.sources.tolist())):
        heads, table[source] = fit_heads(train.where(train.sources == source), "", 1, steps), {}
        for other, classes in sorted(tested.items()):
            if len(shared := sorted(classes.intersection(heads.classes))) > 1:
                part = held_out.where(held_out.sources == other)
                said = np.array(shared)[heads(part.vectors)[0][:, [*map(heads.classes.index, shared)]].argmax(axis=1)]
                recalls = [np.mean(said[part.labels == label] == label) for label in shared]
                table[source][other] = {"classes": len(shared), "recall": _mean(recalls)}
    return table
