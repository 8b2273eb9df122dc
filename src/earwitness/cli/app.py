"""The commands. Each imports its engines when it runs, so that the others start fast."""

import math
from pathlib import Path
from typing import Annotated

import click

import earwitness
from earwitness.cli import data, evaluate, options, saved, train
from earwitness.cli.framework import Group
from earwitness.cli.groups import Detection, Output, Running
from earwitness.core.option import Argument, Option
from earwitness.errors import AudioError

app = Group("Rich speech transcription: the words, with the sounds between and behind them.")
click.version_option(earwitness.__version__, message="earwitness %(version)s", help="Print the version.")(app)


@app.add
def transcribe(
    inputs: options.Inputs,
    output: Output,
    detection: Detection,
    running: Running,
    asr_model: options.AsrModel = "small",
    language: options.Language = None,
    vad: Annotated[bool, Option(help="Let Whisper hear only what is speech.")] = True,
    words: options.Words = None,
    tags: options.Tags = None,
    times: options.Times = False,
    captions: Annotated[bool, Option("--captions", help="Describe each of the speaker's sounds.")] = False,
    captioner: Annotated[str | None, Option(metavar="NAME", help="The Whisper that --captions uses.")] = None,
) -> int:
    """Print the words with their sound events: I think [sigh] we should <horn> go </horn>."""
    from earwitness.cli.report import report
    from earwitness.pipeline.jobs import with_words

    job = detection.job("transcribe", running, language=language, vad=vad, tags=tags, times=times)
    return report(with_words(job, asr_model, words, captioner or captions), inputs, output, running)


@app.add
def detect(
    inputs: options.Inputs,
    output: Output,
    detection: Detection,
    running: Running,
    times: options.AlwaysTimes = False,
) -> int:
    """List the sound events: start, end, class and probability. Needs no download."""
    from earwitness.cli.report import report

    if inputs != ["-"] or output != Output() or running != Running(running.track):
        return report(detection.job("detect", running), inputs, output, running)
    from earwitness.audio import Recording
    from earwitness.core.records import event_line

    for event in detection.load().live_events(Recording("-", track=running.track)):
        print(event_line(event), flush=True)
    return 0


@app.add
def bursts(
    inputs: options.Inputs,
    output: Output,
    detection: Detection,
    running: Running,
    caption: Annotated[bool, Option(help="Describe each burst. Without it, nothing is downloaded.")] = True,
    captioner: options.AsrModel = "small",
    temperature: Annotated[float, Option(metavar="T", help="Sample the captions. 0 is greedy.")] = 0.0,
    threshold: Annotated[float | None, Option(metavar="P", help="The locator's.")] = None,
    merge_gap: Annotated[float | None, Option(metavar="S", help="Join bursts this close.")] = None,
    min_dur: Annotated[float | None, Option(metavar="S", help="Drop shorter bursts.")] = None,
    no_burst_gate: Annotated[float, Option(metavar="P", help="Drop what is this likely to be no burst.")] = 0.9,
    times: options.AlwaysTimes = False,
) -> int:
    """List the vocal bursts: start, end, class, probability, finest name and caption."""
    from earwitness.cli.report import report

    locating = {"threshold": threshold, "merge_gap": merge_gap, "min_dur": min_dur, "no_burst_gate": no_burst_gate}
    job = detection.job(
        "bursts", running, locating | {"temperature": temperature}, captioner=captioner if caption else None
    )
    return report(job, inputs, output, running)


app.add(saved.convert)
app.add(saved.find)


@app.add
def edit(
    source: Annotated[Path, Argument(metavar="IN", help="A recording.")],
    out: Annotated[Path, Option(metavar="FILE", help="The edited audio, such as clean.wav.")],
    detection: Detection,
    attenuate: Annotated[list[str] | None, Option(metavar="CLASS=DB,...", help="Turn these down.")] = None,
    cut: Annotated[list[str] | None, Option(metavar="CLASS,...", help="Cut these out.")] = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Corrected labels, or saved results.")] = None,
    fade: Annotated[float, Option(metavar="S", help="The length of each fade.")] = 0.02,
    protect_speech: Annotated[bool, Option(help="Leave alone what is heard during speech.")] = True,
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


@app.add
def serve(
    detection: Detection,
    host: Annotated[str, Option(metavar="ADDRESS", help="Anyone who reaches it may use it.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535)] = 8000,
    asr_model: options.AsrModel = "small",
    max_upload: Annotated[float, Option(metavar="MB", min=0.001, help="The largest upload.")] = 200,
    max_minutes: Annotated[float, Option(metavar="N", min=0.01, help="The longest recording.")] = 240,
) -> None:
    """Serve a drop-a-file review page, and an OpenAI-compatible /v1/audio/transcriptions."""
    from earwitness.server.app import Limits, run

    limits = Limits(round(max_upload * 1e6), max_minutes * 60)
    run(detection.load(), asr_model, detection.threads, host, port, limits)


@app.add
def classes(model: options.Model = None, profile: options.Profile = "balanced") -> None:
    """List a model's classes: on or off, threshold, training clips and measured F1."""
    from earwitness.cli.class_table import class_table

    print(class_table(model, profile))


app.members |= {"data": data.app, "evaluate": evaluate.app, "train": train.app}
