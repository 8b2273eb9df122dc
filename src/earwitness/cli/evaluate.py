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

Reference = Annotated[Path, Argument(help="A manifest (.jsonl), a label file, or a folder of label files.")]
Split = Annotated[str, Option(metavar="NAME", help="The manifest's split.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


@app.command()
def events(
    reference: Reference,
    results: Annotated[Path | None, Argument(help="From `detect --json`. Without it, the model is run.")] = None,
    model: options.Model = None,
    profile: options.Profile = "balanced",
    split: Split = "dev",
    as_json: AsJson = False,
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


@app.command()
def bursts(
    reference: Reference,
    model: options.Model = None,
    ignore: Annotated[list[str] | None, Option(metavar="CLASS,...", help="Neither hits nor errors.")] = None,
    split: Split = "dev",
    as_json: AsJson = False,
) -> None:
    """Score the locator and the namer, and sweep threshold, merge gap and shortest duration."""
    from earwitness.bursts.pipeline import VocalBurstPipeline
    from earwitness.training.bursts.scoring import score
    from earwitness.training.metrics.cases import read_references
    from earwitness.vocabulary import chosen_class

    ignored = [chosen_class(name, ()) for name in options.split_list(ignore)]
    found = score(read_references(reference, split.lower()), VocalBurstPipeline(model, captioner=None), ignored)
    if as_json:
        print(json.dumps(found))
        return
    rows = [("as set", found["locator"]), *((f"sweep, {at + 1}", row) for at, row in enumerate(found["sweep"][:10]))]
    print(text_table([("locator", *found["locator"]), *((name, *row.values()) for name, row in rows)]), end="\n\n")
    print(text_table([("", *found["pipeline"]), ("with the namer", *found["pipeline"].values())]))
