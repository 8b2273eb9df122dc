"""The whole of scoring events."""

from pathlib import Path
from typing import Any

from earwitness.detect.detector import Detector
from earwitness.errors import OptionError
from earwitness.evaluation.events.cases import with_detector, with_results
from earwitness.evaluation.events.report import report
from earwitness.evaluation.references import read_references


def evaluate_events(
    reference: Path,
    results: Path | None = None,
    *,
    model: str | None = None,
    profile: str = "balanced",
    split: str = "dev",
    plot: Path | None = None,
) -> dict[str, Any]:
    """Score the saved `results` or, without them, the `model`. A chart goes to `plot`."""
    if plot:
        if plot.suffix.lower() not in (".png", ".svg", ".pdf"):
            raise OptionError(f"--plot needs a .png, .svg or .pdf file, got {plot}")
        from earwitness.evaluation.events.plot import save_chart  # it alone needs Matplotlib, so find out now

    references = read_references(reference, split)
    if results:
        cases = with_results(references, results)
    else:
        cases = with_detector(references, Detector.from_pretrained(model, profile=profile))
    figures = report(list(cases))
    if plot:
        save_chart(figures, plot)
    return figures
