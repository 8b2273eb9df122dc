"""Groups of options that a command takes as one argument."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import earwitness
from earwitness.cli import options


@dataclass(frozen=True)
class Output:
    json: options.Json = None
    format: Annotated[
        list[str] | None,
        Option(metavar="NAME,...", help="txt, json, srt, vtt, limits, textgrid, eaf, audacity, tsv or html."),
    ] = None
    out_dir: Annotated[Path | None, Option(metavar="DIR", help="Where --format writes. Default: here.")] = None
    table: Annotated[Path | None, Option(metavar="FILE.csv", help="Counts and seconds by file and class.")] = None
    preset: Annotated[str, Option(metavar="NAME|FILE", help="Subtitles for netflix, bbc or dcmp.")] = "netflix"
    sounds_only: Annotated[bool, Option("--sounds-only", help="Subtitles without the words.")] = False
    reflow: Annotated[bool, Option("--reflow", help="Lay out anew the subtitles that --words gave.")] = False


@dataclass(frozen=True)
class Reading:
    track: options.Track = None
    channels: options.Channels = "mix"


@dataclass(frozen=True)
class Detection:
    model: options.Model = None
    profile: options.Profile = "balanced"
    hide: options.Hide = None
    thr: options.Thresholds = None
    min_prob: options.MinProb = 0.0
    device: options.Device = "auto"
    threads: options.Threads = None

    def keywords(self) -> dict[str, Any]:
        lists = {"thresholds": options.parse_thresholds(self.thr), "hide": options.split_list(self.hide)}
        return lists | {name: getattr(self, name) for name in ("profile", "min_prob", "device", "threads")}

    def load(self) -> "earwitness.Detector":
        return earwitness.Detector.from_pretrained(self.model, **self.keywords())

    def side_by_side(self) -> int:
        """How many files to read at once, so that decoding does not leave the detector idle."""
        from earwitness.runtime import thread_count

        return min(thread_count(self.threads) + 1, 16)


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of each dataclass among a command's parameters."""
    parameters = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in parameters if is_dataclass(p.annotation)}

    @wraps(command)
    def gathered(**values: Any) -> None:
        made = {name: group(**{f.name: values.pop(f.name) for f in fields(group)}) for name, group in groups.items()}
        command(**made, **values)

    flat = [p for p in parameters if p.name not in groups]
    flat += [p for group in groups.values() for p in inspect.signature(group).parameters.values()]
    signature = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
    vars(gathered)["__signature__"] = signature
    gathered.__annotations__ = {p.name: p.annotation for p in flat}
    return gathered
