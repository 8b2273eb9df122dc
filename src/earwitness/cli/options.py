"""The options that several commands share."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TypeVar

from earwitness.core.option import Argument, Option
from earwitness.core.option import split_list as split_list
from earwitness.errors import OptionError

T = TypeVar("T")

Manifests = Annotated[list[Path], Argument(metavar="MANIFEST...", help="Lists of labelled clips.")]
NewManifest = Annotated[Path, Option(metavar="FILE.jsonl", help="The new manifest.")]
Language = Annotated[str | None, Option(metavar="CODE", help="Such as en or zh. Default: detect it.")]
Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="Files, folders, globs, lists of files, or - for a pipe.")
]
Model = Annotated[str | None, Option(metavar="DIR_OR_REPO", help="fast, or a detector of your own.")]
Profile = Annotated[str, Option(metavar="NAME", help="balanced, sensitive (finds more) or precise (errs less).")]
Hide = Annotated[list[str] | None, Option(metavar="CLASS,...", help="Leave these classes out.")]
Thresholds = Annotated[
    list[str] | None,
    Option("--thr", metavar="CLASS=P,...", help="Thresholds of your own; they also switch a class on."),
]
MinProb = Annotated[float, Option(metavar="P", help="Leave out events with a lower probability.")]
Times = Annotated[bool, Option("--times", help="Write start and end inside each tag.")]
AlwaysTimes = Annotated[bool, Option("--times", hidden=True)]  # events are always listed with times
Track = Annotated[int | None, Option(metavar="N", min=0, help="The audio track, from 0. Default: the file's default.")]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu or cuda.")]
TrainingDevice = Annotated[str, Option(metavar="NAME", help="cpu or cuda.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Of your words or labels, such as cp1252. Default: UTF-8.")
]
Words = Annotated[
    Path | None, Option(metavar="PATH", help="Your own timed transcript, or a folder of them, in place of Whisper.")
]
AsrModel = Annotated[str, Option(metavar="NAME", help="A Whisper size, repository or folder.")]
Tags = Annotated[
    str | None, Option(metavar="NAME|FILE", help="Spell tags as dia, orpheus, cosyvoice, mnv17, or a table.")
]
Results = Annotated[list[Path], Argument(metavar="RESULTS...", help="Saved by --json or --format json.")]
Threads = Annotated[int | None, Option(metavar="N", help="Default: all cores.")]


def split_pairs(values: list[str] | None) -> list[str]:
    """Like `split_list`, but a value may hold a comma: `S1=Doe, Jane`."""
    return [item for value in values or [] for item in re.split("[,;](?=[^,;]*=)", value)]


def parse_pair(item: str, usage: str, convert: Callable[[str], T]) -> tuple[str, T]:
    name, _, value = (part.strip() for part in item.rpartition("="))
    with suppress(ValueError):
        if name and value:
            return name, convert(value)
    raise OptionError(f"{usage}; got {item!r}")


def decibels(text: str) -> float:
    return float(text.lower().removesuffix("db"))


def parse_thresholds(values: list[str] | None) -> dict[str, float]:
    return dict(parse_pair(item, "--thr takes CLASS=P, such as sigh=0.7", float) for item in split_list(values))
