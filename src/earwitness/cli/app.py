"""The commands. Each imports its engines when it runs, so that the others start fast."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import earwitness
from earwitness.cli import data, evaluate, options, saved, train
from earwitness.cli.groups import Detection, Output, Reading, grouped
from earwitness.errors import AudioError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(data.app, name="data")
app.add_typer(evaluate.app, name="evaluate")
app.add_typer(train.app, name="train")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"earwitness {earwitness.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Rich speech transcription: the words, with the sounds between and behind them."""


@app.command()
@grouped
def transcribe(
    inputs: options.Inputs,
    output: Output,
    detection: Detection,
    reading: Reading,
    asr_model: options.AsrModel = "small",
    language: options.Language = None,
    vad: Annotated[bool, typer.Option(help="Let Whisper hear only what is speech.")] = True,
    words: options.Words = None,
    tags: options.Tags = None,
    times: options.Times = False,
    captions: Annotated[bool, typer.Option("--captions", help="Describe each of the speaker's sounds.")] = False,
    captioner: Annotated[str | None, typer.Option(metavar="NAME", help="The Whisper that --captions uses.")] = None,
) -> None:
    """Print the words with their sound events: I think [sigh] we should <horn> go </horn>."""
    from earwitness.cli.report import Report

    retag = options.tagger(tags, times)
    report = Report(inputs, output, reading, words)
    detector = detection.load()
    if not report.any_readable():  # the errors need no Whisper, and so no download
        raise typer.Exit(report.run(detector.analyse))
    given = report.words
    job = detector.analyse
    if not given:
        job = earwitness.Transcriber(detector, asr_model, language=language, vad=vad, threads=detection.threads).analyse
    if captions or captioner:
        from earwitness.bursts.captioner import VocalBurstCaptioner, beside
        from earwitness.bursts.pipeline import with_captions

        job = with_captions(job, VocalBurstCaptioner(captioner or beside(asr_model), threads=detection.threads))
    if not given:
        raise typer.Exit(report.run(job, retag))
    status = report.run(
        given.checked_first(job),
        lambda result: retag(given.add_to(replace(result, language=language), detector.hidden)),
        detection.side_by_side(),
    )
    raise typer.Exit(status)


@app.command()
@grouped
def detect(
    inputs: options.Inputs,
    output: Output,
    detection: Detection,
    reading: Reading,
    times: options.AlwaysTimes = False,
) -> None:
    """List the sound events: start, end, class and probability. Needs no download."""
    from earwitness.cli.report import Report

    report = Report(inputs, output, reading)
    raise typer.Exit(report.run(detection.load().analyse, side_by_side=detection.side_by_side()))


@app.command()
@grouped
def bursts(
    inputs: options.Inputs,
    output: Output,
    detection: Detection,
    reading: Reading,
    caption: Annotated[bool, typer.Option(help="Describe each burst. Without it, nothing is downloaded.")] = True,
    captioner: options.AsrModel = "small",
    temperature: Annotated[float, typer.Option(metavar="T", help="Sample the captions. 0 is greedy.")] = 0.0,
    threshold: Annotated[float | None, typer.Option(metavar="P", help="The locator's.")] = None,
    merge_gap: Annotated[float | None, typer.Option(metavar="S", help="Join bursts this close.")] = None,
    min_dur: Annotated[float | None, typer.Option(metavar="S", help="Drop shorter bursts.")] = None,
    no_burst_gate: Annotated[float, typer.Option(metavar="P", help="Drop what is this likely to be no burst.")] = 0.9,
    times: options.AlwaysTimes = False,
) -> None:
    """List the vocal bursts: start, end, class, probability, finest name and caption."""
    from earwitness.cli.report import Report

    report = Report(inputs, output, reading)
    pipeline = earwitness.VocalBurstPipeline(
        detection.model,
        captioner=captioner if caption and report.any_readable() else None,
        threshold=threshold,
        merge_gap=merge_gap,
        min_dur=min_dur,
        no_burst_gate=no_burst_gate,
        temperature=temperature,
        **detection.keywords(),
    )
    raise typer.Exit(report.run(pipeline.analyse, side_by_side=1 if caption else detection.side_by_side()))


app.command()(saved.convert)
app.command()(saved.find)


@app.command()
@grouped
def edit(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A recording.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The edited audio, such as clean.wav.")],
    detection: Detection,
    attenuate: Annotated[list[str] | None, typer.Option(metavar="CLASS=DB,...", help="Turn these down.")] = None,
    cut: Annotated[list[str] | None, typer.Option(metavar="CLASS,...", help="Cut these out.")] = None,
    labels: Annotated[Path | None, typer.Option(metavar="FILE", help="Corrected labels, or saved results.")] = None,
    fade: Annotated[float, typer.Option(metavar="S", help="The length of each fade.")] = 0.02,
    protect_speech: Annotated[bool, typer.Option(help="Leave alone what is heard during speech.")] = True,
    track: options.Track = None,
) -> None:
    """Turn sounds down or cut them out. Prints each change: start, end and what was done."""
    from earwitness.cli.progress import ProgressBar

    usage = "--attenuate takes CLASS=DB, such as breath=18"
    amounts = dict(options.parse_pair(item, usage, options.decibels) for item in options.split_list(attenuate))
    try:
        with ProgressBar(1) as bar:
            changes = earwitness.edit(
                source,
                out,
                attenuate=amounts,
                cut=options.split_list(cut),
                labels=labels,
                fade=fade,
                protect_speech=protect_speech,
                detector=detection.load(),
                track=track,
                progress=bar.of(str(source)),
            )
    except AudioError as error:
        raise AudioError(f"{source}: {error}") from error
    for start, end, label, db in changes:
        print(f"{start:.3f}\t{end:.3f}\t{label} {'cut' if math.isinf(db) else f'-{db:g} dB'}")


@app.command()
@grouped
def serve(
    detection: Detection,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Anyone who reaches it may use it.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535)] = 8000,
    asr_model: options.AsrModel = "small",
    max_upload: Annotated[float, typer.Option(metavar="MB", min=0.001, help="The largest upload.")] = 200,
    max_minutes: Annotated[float, typer.Option(metavar="N", min=0.01, help="The longest recording.")] = 240,
) -> None:
    """Serve a drop-a-file review page, and an OpenAI-compatible /v1/audio/transcriptions."""
    from earwitness.web.server import Limits, run

    limits = Limits(round(max_upload * 1e6), max_minutes * 60)
    run(detection.load(), asr_model, detection.threads, host, port, limits)


@app.command()
def classes(model: options.Model = None, profile: options.Profile = "balanced") -> None:
    """List a model's classes: on or off, threshold, training clips and measured F1."""
    from earwitness.cli.class_table import class_table

    print(class_table(model, profile))
