"""Model labels, kept within what a prompt or a transcript says."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from earwitness.audio.levels import FRAME_S
from earwitness.core import taxonomy
from earwitness.core.records import Floats
from earwitness.corpus.manifest import Row, Timed
from earwitness.detect.detector import Detector
from earwitness.detect.events import SPEAKER_RULES, find

SURE = 0.8  # the probability that any class needs
LIKELY = 0.3  # that one of a row's `likely` classes needs
FAINT = 0.1  # that a class needs if the transcript names it, and from which a sound is in doubt
MARGIN = 1.5  # times the next class's probability


def guess_labels(rows: Iterable[Row], detector: Detector, counts: Counter[str]) -> Iterator[Row]:
    """Where the detector is clear, name the sound of a `burst` row and time the tags of a `tagged` row.

    They become unreliable `event` and `speech` rows. Other rows pass unchanged.
    """
    for row in rows:
        if row.kind not in ("burst", "tagged"):
            yield row
            continue
        _, probs = detector.frame_probs(row.audio)
        curves = {
            name: probs[:, column] for column, name in enumerate(detector.classes) if taxonomy.is_vocal_class(name)
        }
        guess = _named(row, curves) if row.kind == "burst" else _timed(row, curves)
        if guess is None:
            counts["still unknown"] += 1
            yield row
            continue
        counts.update(guess.labels)
        credit = {"labelled_by": f"model-labelled by {detector.config.name}"}
        yield replace(guess, reliable=False, more=guess.more | credit)


def spans_over(threshold: float, label: str, curve: Floats) -> list[Timed]:
    """Where a curve with a value for each frame reaches the threshold, the likeliest stretch first."""
    found = sorted(find(curve, threshold, SPEAKER_RULES), key=lambda event: -event[1])
    return [(label, round(first * FRAME_S, 2), round(stop * FRAME_S, 2)) for (first, stop), _ in found]


def _named(row: Row, curves: dict[str, Floats]) -> Row | None:
    likely = row.more.get("likely")
    peaks = {name: float(np.max(curve, initial=0)) for name, curve in curves.items()}
    if likely:  # a prompted sound is no plain breath, however breathy
        peaks = {name: peak for name, peak in peaks.items() if name not in taxonomy.IN_ANY_SPEECH}
    label, rival = sorted(peaks, key=lambda name: -peaks[name])[:2]
    if likely and label not in likely:
        return None
    if peaks[label] < max(MARGIN * peaks[rival], LIKELY if likely else SURE):
        return None
    return replace(row, kind="event", labels=[label])


def _timed(row: Row, curves: dict[str, Floats]) -> Row | None:
    """Each tag takes the likeliest stretch of its class. Whatever else is heard is left in doubt."""
    heard = {name: spans_over(FAINT, name, curve) for name, curve in curves.items()}
    events = []
    for label in row.labels:
        count = max(1, row.text.count(f"[{label}]"))
        if len(heard.get(label, [])) < count:
            return None
        events += heard[label][:count]
    unsure = [span for name, spans in heard.items() if name not in taxonomy.IN_ANY_SPEECH for span in spans]
    unsure = [span for span in unsure if span not in events]
    return replace(row, kind="speech", events=events, unsure=unsure)
