"""Groups of options that a command takes as one argument."""

from dataclasses import dataclass
from typing import Annotated, Any

from earwitness.cli import options
from earwitness.core.option import Option, split_list


@dataclass(frozen=True)
class DetectorFlags:
    model: options.Model = None
    profile: options.Profile = "balanced"
    hide: options.Hide = None
    thr: options.Thresholds = None
    min_prob: options.MinProb = 0.0
    device: options.Device = "auto"
    threads: options.Threads = None

    def keywords(self) -> dict[str, Any]:
        """As `Options` and `Detector.from_pretrained` take them."""
        values = vars(self) | {"hide": split_list(self.hide), "thresholds": options.parse_thresholds(self.thr)}
        del values["thr"]
        return values


@dataclass(frozen=True)
class AudioFlags:
    track: options.Track = None
    channels: Annotated[str, Option(metavar="mix|split", help="split takes each channel for a speaker.")] = "mix"


@dataclass(frozen=True)
class TranscriptFlags:
    asr_model: options.AsrModel = "small"
    tags: options.Tags = None
    times: options.Times = False
    captions: Annotated[bool, Option("--captions", help="Describe each of the speaker's sounds.")] = False
    captioner: Annotated[str | None, Option(metavar="NAME", help="The Whisper that --captions uses.")] = None

    def keywords(self) -> dict[str, Any]:
        """As `Options` takes them."""
        values = vars(self) | {"captions": self.captioner or self.captions}
        del values["captioner"]
        return values


@dataclass(frozen=True)
class SpeakerFlags:
    speakers: Annotated[
        str | None, Option(metavar="auto|N|TURNS.rttm", help="Tell the speakers apart, or take them from these turns.")
    ] = None
    voice: Annotated[list[str] | None, Option(metavar="NAME=FILE", help="Name the speaker who sounds like this.")] = (
        None
    )
    speaker_model: Annotated[str | None, Option(metavar="DIR_OR_REPO", help="Your own, or WeSpeaker's ONNX.")] = None
    pauses: Annotated[bool, Option("--pauses", help="Write silences as (0.8), and laughs round their words.")] = False

    def keywords(self) -> dict[str, Any]:
        """As `Options` takes them."""
        usage = "--voice takes NAME=FILE, such as Ann=ann.wav"
        values = vars(self) | {"voices": dict(options.parse_pair(item, usage, str) for item in self.voice or [])}
        del values["voice"]
        return values


@dataclass(frozen=True)
class RunFlags:
    resume: Annotated[bool, Option("--resume", help="Go on with the --json file of a run that was stopped.")] = False
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Ray cluster, or start a local one.")] = None
