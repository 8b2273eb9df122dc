"""`earwitness evaluate`: scoring."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import earwitness
from earwitness.cli import options
from earwitness.cli.text_table import text_table
from earwitness.errors import OptionError

app = Typer(no_args_is_help=True, help="Score a detector against references.")


@app.command()
def events(
    reference: Annotated[Path, Argument(help="A manifest (.jsonl), or a table of file, onset, offset and label.")],
    results: Annotated[Path | None, Argument(help="From `detect --json`. Without it, the model is run.")] = None,
    model: options.Model = None,
    profile: options.Profile = "balanced",
    split: Annotated[str, Option(metavar="NAME", help="The manifest's split.")] = "dev",
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    plot: Annotated[Path | None, Option(metavar="FILE.png", help="Draw a chart: PNG, SVG or PDF.")] = None,
) -> None:
    """Precision, recall and F1 by overlap, IoU and collar; PSDS; frame mAP; false tags an hour."""
    from earwitness.training.metrics import cases
    from earwitness.training.metrics.matching import RULES
    from earwitness.training.metrics.report import report

    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise OptionError(f"--plot needs a .png, .svg or .pdf file, got {plot}")
    references = cases.read_references(reference, split.lower())
    if results:
        found = report(list(cases.with_results(references, results)))
    else:
        found = report(
            list(cases.with_detector(references, earwitness.Detector.from_pretrained(model, profile=profile)))
        )
    if as_json:
        print(json.dumps(found, ensure_ascii=False))
    else:
        rows: list[list[object]] = [
            [
                "class",
                "true",
                "said",
                *(name for rule in RULES for name in (f"{rule} P", "R", "F1")),
                "frame AP",
                "false/h",
            ]
        ]
        for label, of in [*found["classes"].items(), ("macro", found | {"frame_ap": found["frame_map"]})]:
            scores = [value for rule in RULES for value in of[rule].values()]
            rows.append([label, of.get("true"), of.get("said"), *scores, of.get("frame_ap"), of["false_per_hour"]])
        print(text_table(rows), text_table([(key, found[key]) for key in ("psds", "recordings", "hours")]), sep="\n\n")
    if plot:
        from earwitness.training.metrics.plot import plot as draw

        draw(found, plot)
