"""The commands. Each imports its engines when it runs, so that the others start fast."""

from pathlib import Path
from typing import Annotated

import typer

import earwitness
from earwitness.cli import data, evaluate, options

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.add_typer(data.app, name="data")
app.add_typer(evaluate.app, name="evaluate")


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
def transcribe(
    inputs: options.Inputs,
    asr_model: Annotated[str, typer.Option(metavar="NAME", help="A Whisper size, repository or folder.")] = "small",
    language: Annotated[str | None, typer.Option(metavar="CODE", help="Such as en or zh. Default: detect it.")] = None,
    vad: Annotated[bool, typer.Option(help="Let Whisper hear only what is speech.")] = True,
    json: options.Json = None,
    model: options.Model = None,
    profile: options.Profile = "balanced",
    hide: options.Hide = None,
    thr: options.Thresholds = None,
    min_prob: options.MinProb = 0.0,
    times: options.Times = False,
    track: options.Track = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """Print the words with their sound events: I think [sigh] we should <horn> go </horn>."""
    from earwitness.cli.report import Report

    report = Report(inputs, json)
    detector = _load_detector(model, profile, hide, thr, min_prob, device, threads)
    if not report.any_readable(track):  # the errors need no Whisper, and so no download
        raise typer.Exit(report.run(detector.analyse, track))
    transcriber = earwitness.Transcriber(detector, asr_model, language=language, vad=vad, times=times, threads=threads)
    raise typer.Exit(report.run(transcriber.analyse, track))


@app.command()
def detect(
    inputs: options.Inputs,
    json: options.Json = None,
    model: options.Model = None,
    profile: options.Profile = "balanced",
    hide: options.Hide = None,
    thr: options.Thresholds = None,
    min_prob: options.MinProb = 0.0,
    times: Annotated[bool, typer.Option("--times", help="No effect: events are always listed with times.")] = False,
    track: options.Track = None,
    device: options.Device = "auto",
    threads: options.Threads = None,
) -> None:
    """List the sound events: start, end, class and probability. Needs no download."""
    from earwitness.cli.report import Report
    from earwitness.runtime import thread_count

    report = Report(inputs, json)
    detector = _load_detector(model, profile, hide, thr, min_prob, device, threads)
    raise typer.Exit(report.run(detector.analyse, track, side_by_side=min(thread_count(threads) + 1, 16)))


@app.command()
def classes(model: options.Model = None, profile: options.Profile = "balanced") -> None:
    """List a model's classes: on or off, threshold, training clips and measured F1."""
    from earwitness.cli.class_table import class_table

    print(class_table(model, profile))


@app.command()
def train(
    manifests: options.Manifests,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the model and its checkpoint. A run there resumes.")],
    config: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="Settings other than the defaults.")] = None,
    device: Annotated[str, typer.Option(metavar="NAME", help="cpu or cuda.")] = "cpu",
) -> None:
    """Train a detector, choose its thresholds and export a folder that --model loads."""
    from earwitness.training.run import train_detector

    train_detector(manifests, out, config, device)


def _load_detector(
    model: str | None,
    profile: str,
    hide: list[str] | None,
    thr: list[str] | None,
    min_prob: float,
    device: str,
    threads: int | None,
) -> "earwitness.Detector":
    thresholds, hidden = options.parse_thresholds(thr), options.split_list(hide)
    return earwitness.Detector.from_pretrained(
        model, profile=profile, thresholds=thresholds, hide=hidden, min_prob=min_prob, device=device, threads=threads
    )
