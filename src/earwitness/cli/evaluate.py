"""`earwitness evaluate`: scoring."""

import json
from pathlib import Path
from typing import Annotated

import earwitness
from earwitness.cli import options
from earwitness.cli.framework import Group
from earwitness.cli.text_table import text_table
from earwitness.core.option import Argument, Option
from earwitness.errors import OptionError

app = Group("Score a model against references.")

Reference = Annotated[Path, Argument(help="A manifest (.jsonl), a label file, or a folder of label files.")]
Split = Annotated[str, Option(metavar="NAME", help="The manifest's split.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


@app.add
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
    from earwitness.evaluation.events import cases
    from earwitness.evaluation.events.matching import RULES
    from earwitness.evaluation.events.report import report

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
        from earwitness.evaluation.events.plot import plot as draw

        draw(found, plot)


@app.add
def transcripts(
    reference: Annotated[Path, Argument(metavar="REF", help="JSON Lines with audio and txt, or a manifest.")],
    hypothesis: Annotated[Path | None, Argument(metavar="[HYP]", help="The same, or `transcribe --json`.")] = None,
    out: Annotated[Path | None, Option("--json", metavar="OUT", help="Write the scores as JSON. - is stdout.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="Run this transformers model, in place of HYP.")] = None,
    save: Annotated[Path | None, Option(metavar="HYP.jsonl", help="Keep what --model wrote.")] = None,
    language: options.Language = None,
    split: Annotated[str | None, Option(metavar="NAME", help="Only this split of REF.")] = None,
    names: Annotated[str, Option(metavar="auto|written|classes", help="How tags are compared.")] = "auto",
    device: options.TrainingDevice = "cpu",
) -> None:
    """Error rates and tag accuracy of tagged transcripts, as MNV-17 measures them."""
    from earwitness.corpus.utterances import read_utterances, split_name
    from earwitness.evaluation.transcripts import RATES, compare
    from earwitness.files.atomic import identity, write_text

    if bool(hypothesis) == bool(model) or (save and not model):
        raise OptionError("give either HYP or --model; --save goes with --model")
    files = [identity(path) for path in (reference, hypothesis) if path]
    if clash := next((path for path in (out, save) if path and (identity(path) in files or out == save)), None):
        raise OptionError(f"writing {clash} would replace another of these files: choose another name")
    references = [each for each in read_utterances(reference) if not split or each.split == split_name(split)]
    if not references:
        raise OptionError(f"{reference} has no utterance of the split {split}")
    if hypothesis:
        hypotheses = read_utterances(hypothesis)
    else:
        from earwitness.training.asr.train import transcribe_with

        hypotheses = transcribe_with(str(model), references, language, device)
    if save:
        write_text(save, "".join(each.json_line() + "\n" for each in hypotheses))
    found = compare(references, hypotheses, names.lower())
    if str(out) == "-":
        print(json.dumps(found, ensure_ascii=False))
        return
    rates = [(rate, f"{found[rate]:.4f}", f"{found['pooled'][rate]:.4f}") for rate in RATES]
    rates += [(name, f"{found[name]:.4f}", "") for name in ("tag_accuracy", "tag_f1")]
    tags = [
        ("tag", "true", "said", "precision", "recall", "F1"),
        *((n, *of.values()) for n, of in found["tags"].items()),
    ]
    print(text_table([(f"{found['utterances']} utterances", "mean", "pooled"), *rates]), text_table(tags), sep="\n\n")
    if out:
        write_text(out, json.dumps(found, ensure_ascii=False, indent=1) + "\n")


@app.add
def bursts(
    reference: Reference,
    model: options.Model = None,
    ignore: Annotated[list[str] | None, Option(metavar="CLASS,...", help="Neither hits nor errors.")] = None,
    split: Split = "dev",
    as_json: AsJson = False,
) -> None:
    """Score the locator and the namer, and sweep threshold, merge gap and shortest duration."""
    from earwitness.bursts.pipeline import VocalBurstPipeline
    from earwitness.core.class_names import resolve_class
    from earwitness.evaluation.bursts import score
    from earwitness.evaluation.events.cases import read_references

    ignored = [resolve_class(name, ()) for name in options.split_list(ignore)]
    found = score(read_references(reference, split.lower()), VocalBurstPipeline(model, captioner=None), ignored)
    if as_json:
        print(json.dumps(found))
        return
    rows = [("as set", found["locator"]), *((f"sweep, {at + 1}", row) for at, row in enumerate(found["sweep"][:10]))]
    print(text_table([("locator", *found["locator"]), *((name, *row.values()) for name, row in rows)]), end="\n\n")
    print(text_table([("", *found["pipeline"]), ("with the namer", *found["pipeline"].values())]))
