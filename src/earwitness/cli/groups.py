"""Groups of options that a command takes as one argument."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import earwitness
from earwitness.cli import options
from earwitness.core.option import Option

if TYPE_CHECKING:
    from earwitness.pipeline.jobs import Job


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
class Running:
    track: options.Track = None
    channels: options.Channels = "mix"
    resume: Annotated[bool, Option("--resume", help="Go on with the --json file of a run that was stopped.")] = False
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster, or start a local one.")] = None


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
        lists = {"thresholds": options.parse_thresholds(self.thr), "hide": sorted(options.split_list(self.hide))}
        return lists | {"profile": self.profile, "min_prob": self.min_prob}

    def load(self) -> "earwitness.Detector":
        machine: dict[str, Any] = {"device": self.device, "threads": self.threads}
        return earwitness.Detector.from_pretrained(self.model, **self.keywords(), **machine)

    def job(self, command: str, running: Running, more: dict[str, Any] | None = None, **rest: Any) -> "Job":
        from earwitness.pipeline.channels import is_split
        from earwitness.pipeline.jobs import Job

        keywords, split = self.keywords() | (more or {}), is_split(running.channels)
        return Job(
            command, self.model, keywords, running.track, split, device=self.device, threads=self.threads, **rest
        )
