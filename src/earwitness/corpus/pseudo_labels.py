"""Model labels for vocal bursts of unknown type."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from earwitness.core import taxonomy
from earwitness.corpus.manifest import Row
from earwitness.detect.detector import Detector

SURE, LIKELY = 0.8, 0.3  # the probability that a class needs: any class, and one of a row's `likely` ones
MARGIN = 1.5  # times the next class's probability


def guess_labels(rows: Iterable[Row], detector: Detector, counts: Counter[str]) -> Iterator[Row]:
    """Turn `burst` rows into unreliable `event` rows where the detector is clear. Other rows pass unchanged."""
    for row in rows:
        if row.kind == "burst":
            peaks = detector.frame_probs(row.audio)[1].max(axis=0, initial=0)
            heard = [
                (p, name) for p, name in zip(peaks, detector.classes, strict=True) if taxonomy.is_vocal_class(name)
            ]
            (second, _), (first, label) = sorted(heard)[-2:]
            likely = row.more.get("likely")
            if first >= max(MARGIN * second, LIKELY if likely else SURE) and label in (likely or [label]):
                credit = {"labelled_by": f"model-labelled by {detector.config.name}"}
                row = replace(row, kind="event", labels=[label], reliable=False, more=row.more | credit)
            counts[row.labels[0] if row.kind == "event" else "still unknown"] += 1
        yield row
