"""A bar chart of a report."""

from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from earwitness.evaluation.events.matching import RULES
from earwitness.files.atomic import atomic_file

# Without dates and random ids, the same figures give the same file.
_METADATA: dict[str, dict[str, None]] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


def save_chart(report: dict[str, Any], path: Path) -> None:
    classes = sorted(report["classes"].items(), key=lambda item: item[1]["overlap"]["f1"])
    places = np.arange(len(classes))
    figure = Figure((9, 1.5 + 0.32 * len(classes)), layout="constrained")
    scores, errors = figure.subplots(1, 2, sharey=True, width_ratios=(3, 1))
    for index, rule in enumerate(RULES):
        scores.barh(places + 0.27 * (1 - index), [figures[rule]["f1"] for _, figures in classes], 0.27, label=rule)
    scores.set_yticks(places, [f"{label} ({figures['true']})" for label, figures in classes], parse_math=False)
    scores.set(xlim=(0, 1), xlabel="F1", ylabel="class (reference events)")
    errors.barh(places, [figures["false_per_hour"] for _, figures in classes], color="grey")
    errors.set(xlabel="false tags an hour")
    figure.legend(loc="outside upper center", ncols=len(RULES), frameon=False)
    with atomic_file(path) as scratch, matplotlib.rc_context({"svg.hashsalt": "earwitness"}):
        figure.savefig(scratch, metadata=_METADATA.get(path.suffix.lower()))
