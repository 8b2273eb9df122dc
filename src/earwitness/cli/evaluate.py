"""`earwitness evaluate`: scoring."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from earwitness.cli import options
from earwitness.cli.framework import Group
from earwitness.cli.text_table import text_table
from earwitness.core.option import Argument, Option, split_list
from earwitness.errors import OptionError

app = Group("Score a model against references.")

ReferenceFile = Annotated[Path, Argument(help="A manifest (.jsonl), a label file, or a folder of label files.")]
Split = Annotated[str, Option(metavar="NAME", help="The manifest's split.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


@app.add
def events(
    reference: ReferenceFile,
    results: Annotated[Path | None, Argument(help="From `detect --json`. Without it, the model is run.")] = None,
    model: options.Model = None,
    profile: options.Profile = "balanced",
    split: Split = "dev",
    as_json: AsJson = False,
    plot: Annotated[Path | None, Option(metavar="FILE.png", help="Draw a chart: PNG, SVG or PDF.")] = None,
) -> None:
    """Precision, recall and F1 by overlap, IoU and collar; PSDS; frame mAP; false tags an hour."""
    from earwitness.evaluation.events.matching import RULES
    from earwitness.evaluation.events.run import evaluate_events

    report = evaluate_events(reference, results, model=model, profile=profile, split=split, plot=plot)
    if as_json:
        print(json.dumps(report, ensure_ascii=False))
        return
    headings = [heading for rule in RULES for heading in (f"{rule} P", "R", "F1")]
    rows: list[list[object]] = [["class", "true", "said", *headings, "frame AP", "false/h"]]
    macro = report | {"frame_ap": report["frame_map"]}
    for label, figures in [*report["classes"].items(), ("macro", macro)]:
        counts = [figures.get("true"), figures.get("said")]
        scores = [value for rule in RULES for value in figures[rule].values()]
        rows.append([label, *counts, *scores, figures.get("frame_ap"), figures["false_per_hour"]])
    totals = [(key, report[key]) for key in ("psds", "recordings", "hours")]
    print(text_table(rows), text_table(totals), sep="\n\n")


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
    from earwitness.corpus.utterances import Utterance
    from earwitness.evaluation.transcript_scores import RATES
    from earwitness.evaluation.transcripts import evaluate_transcripts

    def run_model(references: Sequence[Utterance]) -> list[Utterance]:
        from earwitness.training.asr.train import transcribe_with

        return transcribe_with(str(model), references, language, device)

    if bool(hypothesis) == bool(model) or (save and not model):
        raise OptionError("give either HYP or --model; --save goes with --model")
    to_stdout = str(out) == "-"
    scores = evaluate_transcripts(
        reference, hypothesis or run_model, split=split, names=names.lower(), save=save, out=None if to_stdout else out
    )
    if to_stdout:
        print(json.dumps(scores, ensure_ascii=False))
        return
    rates = [(f"{scores['utterances']} utterances", "mean", "pooled")]
    rates += [(rate, f"{scores[rate]:.4f}", f"{scores['pooled'][rate]:.4f}") for rate in RATES]
    rates += [(name, f"{scores[name]:.4f}", "") for name in ("tag_accuracy", "tag_f1")]
    tags = [("tag", "true", "said", "precision", "recall", "F1")]
    tags += [(name, *figures.values()) for name, figures in scores["tags"].items()]
    print(text_table(rates), text_table(tags), sep="\n\n")


@app.add
def bursts(
    reference: ReferenceFile,
    model: options.Model = None,
    ignore: Annotated[list[str] | None, Option(metavar="CLASS,...", help="Neither hits nor errors.")] = None,
    split: Split = "dev",
    as_json: AsJson = False,
) -> None:
    """Score the locator and the namer, and sweep threshold, merge gap and shortest duration."""
    from earwitness.evaluation.bursts import evaluate_bursts

    report = evaluate_bursts(reference, model=model, ignore=split_list(ignore), split=split)
    if as_json:
        print(json.dumps(report))
        return
    locator = [("locator", *report["locator"]), ("as set", *report["locator"].values())]
    locator += [(f"sweep, {rank}", *row.values()) for rank, row in enumerate(report["sweep"][:10], 1)]
    pipeline = [("", *report["pipeline"]), ("with the namer", *report["pipeline"].values())]
    print(text_table(locator), text_table(pipeline), sep="\n\n")


@app.add
def speakers(
    reference: Annotated[Path, Argument(metavar="REF", help="RTTM or saved results: a file, or a folder of them.")],
    hypothesis: Annotated[Path, Argument(metavar="HYP", help="The same.")],
    collar: Annotated[float, Option(metavar="S", help="Not scored on each side of a reference turn's edges.")] = 0.0,
    skip_overlap: Annotated[bool, Option("--skip-overlap", help="Score only where at most one speaks.")] = False,
    as_json: AsJson = False,
) -> None:
    """The diarisation error rate: missed speech, false alarms and confusion, in seconds."""
    from earwitness.evaluation.speakers import report

    scores = report(reference, hypothesis, collar, skip_overlap)
    if as_json:
        print(json.dumps(scores, ensure_ascii=False))
        return
    recordings = scores.pop("recordings") | {"all": scores}
    rows = [(name, f"{of['der']:.4f}", *list(of.values())[1:]) for name, of in recordings.items()]
    print(text_table([("recording", *scores), *rows]))
