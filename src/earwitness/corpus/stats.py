"""What a manifest holds."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from earwitness.core import taxonomy
from earwitness.corpus.manifest import Row


def summarise(rows: Sequence[Row]) -> dict[str, Any]:
    """Hours, examples per class, the balance of the training classes, licences, and groups in several splits."""
    hours: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    classes: dict[str, Counter[str]] = defaultdict(Counter)
    licences: dict[str, float] = defaultdict(float)
    splits: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        hours[row.split][row.kind] += row.duration / 3600
        licences[row.licence or "not stated"] += row.duration / 3600
        for name in filter(None, (row.group, row.audio)):
            splits[name].add(row.split)
        timed_labels = [label for label, _, _ in row.events]
        for label in timed_labels or row.labels:
            classes[label][row.split] += 1
    trained = [counts["train"] for label, counts in classes.items() if counts["train"] and label != taxonomy.SPEECH]
    return {
        "clips": len(rows),
        "hours": {split: {kind: round(h, 3) for kind, h in sorted(kinds.items())} for split, kinds in hours.items()},
        "classes": {label: dict(counts) for label, counts in sorted(classes.items())},
        "balance": round(max(trained) / min(trained), 1) if trained else None,
        "untrained": [label for label in taxonomy.CLASSES if not classes.get(label, Counter())["train"]],
        "licences": {name: round(h, 3) for name, h in sorted(licences.items(), key=lambda item: -item[1])},
        "leaks": {name: sorted(found) for name, found in splits.items() if len(found) > 1},
    }
