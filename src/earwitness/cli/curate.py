"""`earwitness convert`, `find` and `edit`."""

import logging
import math
from pathlib import Path
from typing import Annotated

import earwitness
from earwitness.cli import options
from earwitness.cli.flags import DetectorFlags, SpeakerFlags
from earwitness.core.option import Argument, Option, split_list
from earwitness.errors import AudioError
from earwitness.output.options import Outputs

log = logging.getLogger(__name__)


def convert(
    results: options.Results,
    outputs: Outputs,
    speakers: SpeakerFlags,
    words: options.Words = None,
    encoding: options.Encoding = None,
    hide: options.Hide = None,
    thr: Annotated[list[str] | None, Option(metavar="CLASS=P,...", help="Leave out a class's weaker events.")] = None,
    min_prob: Annotated[float, Option(metavar="P", min=0, max=1, help="Leave out all weaker events.")] = 0.0,
    tags: options.Tags = None,
    times: options.Times = False,
    rename: Annotated[list[str] | None, Option(metavar="OLD=NEW,...", help="Rename speakers.")] = None,
) -> int:
    """Write saved results in other formats, or with other tags."""
    from earwitness.cli.printer import Printer

    usage = "--rename takes OLD=NEW, such as S1=Ann"
    names = dict(options.parse_pair(item, usage, str) for item in options.split_pairs(rename))
    with Printer(outputs) as printer:
        summary = earwitness.convert(
            results,
            printer.files,
            words=words,
            encoding=encoding,
            hide=split_list(hide),
            thresholds=options.parse_thresholds(thr),
            min_prob=min_prob,
            tags=tags,
            times=times,
            rename=names,
            **speakers.keywords(),
            progress=printer.progress,
            on_result=printer.show,
        )
    return 0 if summary.ok else 1


def find(
    results: options.Results,
    has: Annotated[list[str] | None, Option(metavar="CLASS,...", help="It has all of these.")] = None,
    without: Annotated[
        list[str] | None, Option("--no", "--without", metavar="CLASS,...", help="And none of these.")
    ] = None,
    min_prob: Annotated[float, Option(metavar="P", min=0, max=1, help="What --has needs of an event.")] = 0.0,
    min_seconds: Annotated[float, Option(metavar="S", min=0, help="What --has needs of a class in all.")] = 0.0,
    clips: Annotated[Path | None, Option(metavar="DIR", help="Cut a WAV clip round each --has event.")] = None,
    pad: Annotated[float, Option(metavar="S", min=0, help="A clip's seconds before and after its event.")] = 0.5,
    json: Annotated[Path | None, Option(metavar="OUT.jsonl", help="Their records, in place of names.")] = None,
) -> int:
    """List the files that have some sounds and lack others, or cut clips of those sounds."""
    from earwitness.cli.printer import name_of
    from earwitness.merge.result import Result, json_line

    to_stdout = str(json) == "-"
    found = earwitness.find(
        results,
        has=split_list(has),
        without=split_list(without),
        min_prob=min_prob,
        min_seconds=min_seconds,
        clips=clips,
        pad=pad,
        json=None if to_stdout else json,
        words=json is not None,
    )
    status = 0
    for outcome in found:
        if not isinstance(outcome, Result):
            log.error("%s: %s", outcome.file, outcome.error)
            status = 1
        elif to_stdout:
            print(json_line(outcome))
        elif json is None:
            print(name_of(outcome))
    return status


def edit(
    source: Annotated[Path, Argument(metavar="IN", help="A recording.")],
    out: Annotated[Path, Option(metavar="FILE", help="The edited audio, such as clean.wav.")],
    detector: DetectorFlags,
    attenuate: Annotated[list[str] | None, Option(metavar="CLASS=DB,...", help="Turn these down.")] = None,
    cut: Annotated[list[str] | None, Option(metavar="CLASS,...", help="Cut these out.")] = None,
    labels: Annotated[Path | None, Option(metavar="FILE", help="Corrected labels, or saved results.")] = None,
    encoding: options.Encoding = None,
    fade: Annotated[float, Option(metavar="S", help="The length of each fade.")] = 0.02,
    protect_speech: Annotated[bool, Option(help="Leave alone what is heard during speech.")] = True,
    track: options.Track = None,
) -> None:
    """Turn sounds down or cut them out. Prints each change: start, end and what was done."""
    from earwitness.cli.progress import ProgressBar

    usage = "--attenuate takes CLASS=DB, such as breath=18"
    amounts = dict(options.parse_pair(item, usage, options.decibels) for item in split_list(attenuate))
    try:
        with ProgressBar(source.name) as bar:
            changes = earwitness.edit(
                source,
                out,
                attenuate=amounts,
                cut=split_list(cut),
                labels=labels,
                encoding=encoding,
                fade=fade,
                protect_speech=protect_speech,
                detector=earwitness.Detector.from_pretrained(**detector.keywords()),
                track=track,
                progress=bar.update,
            )
    except AudioError as error:
        raise AudioError(f"{source}: {error}") from error
    for start, end, label, db in changes:
        print(f"{start:.3f}\t{end:.3f}\t{label} {'cut' if math.isinf(db) else f'-{db:g} dB'}")
