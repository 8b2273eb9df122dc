"""What is to be done to each recording, as plain settings: another process can load them, and a later run compare."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

from earwitness.asr.options import DecodingOptions
from earwitness.errors import OptionError

MOST_SPEAKERS = 100


@dataclass(frozen=True, kw_only=True)
class BurstOptions:
    """As `VocalBurstPipeline` takes them."""

    threshold: float | None = None
    merge_gap: float | None = None
    min_dur: float | None = None
    no_burst_gate: float | None = 0.9
    temperature: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Options(DecodingOptions):
    """The options of the commands `transcribe`, `detect` and `bursts`, under the same names."""

    command: Literal["transcribe", "detect", "bursts"] = "transcribe"
    model: str | Path | None = None
    profile: str = "balanced"
    thresholds: Mapping[str, float] | None = None
    hide: Iterable[str] = ()
    min_prob: float = 0.0
    track: int | None = None
    channels: str = "mix"
    asr_model: str | Path | None = "small"  # None where each recording comes with its words
    words: str | Path | None = None
    encoding: str | None = None  # of the files of `words`
    captions: bool | str | Path = False  # or the name of a captioner
    tags: str | Path | None = None
    times: bool = False
    pauses: bool = False
    speakers: str | int | Path | None = None  # "auto", their number, or an RTTM file or a folder of them
    speaker_model: str | Path | None = None
    voices: Mapping[str, str | Path] | None = None  # a recording of each speaker who is to be named
    bursts: BurstOptions = field(default_factory=BurstOptions)
    device: str = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.command not in ("transcribe", "detect", "bursts"):
            raise OptionError(f"the command is transcribe, detect or bursts, got {self.command!r}")
        if self.channels.lower() not in ("mix", "split"):
            raise OptionError(f"channels are mix or split, got {self.channels!r}")
        # Plain values, which can be read twice, compared and pickled.
        object.__setattr__(self, "hide", (self.hide,) if isinstance(self.hide, str) else tuple(sorted(self.hide)))
        object.__setattr__(self, "thresholds", dict(self.thresholds) if self.thresholds else None)
        object.__setattr__(self, "voices", {name: str(path) for name, path in (self.voices or {}).items()} or None)
        object.__setattr__(self, "speakers", _checked_speakers(self.speakers))
        if self.speakers and self.split:
            raise OptionError("speakers are told apart by their channels or by their voices: choose one")
        if self.speaker_model and not (self.diarises or self.voices):
            raise OptionError("a speaker model is used only where speakers are auto or a number, or with voices")
        if (self.speakers or self.voices) and self.command != "transcribe":
            raise OptionError(f"speakers need words, which {self.command} does not give")

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> "Options":
        """From those of a function's arguments that are options."""
        return cls(**{each.name: arguments[each.name] for each in fields(cls) if each.name in arguments})

    @property
    def split(self) -> bool:
        return self.channels.lower() == "split"

    @property
    def diarises(self) -> bool:
        """Whether the speakers are to be found by their voices."""
        return self.speakers == "auto" or self.speaker_count is not None

    @property
    def speaker_count(self) -> int | None:
        return self.speakers if isinstance(self.speakers, int) else None

    @property
    def rttm(self) -> str | None:
        return None if self.speakers is None or self.diarises else str(self.speakers)

    @property
    def has_given_files(self) -> bool:
        return bool(self.words or self.rttm)

    @property
    def whisper(self) -> str | None:
        """The recogniser's model, if one is needed."""
        if self.command != "transcribe" or self.words or not self.asr_model:
            return None
        return str(self.asr_model)

    @property
    def captioner(self) -> str | None:
        if self.captions is True:
            from earwitness.bursts.captioner import beside  # late: its engine is slow to import

            return beside(self.asr_model or "small")
        return str(self.captions) if self.captions else None

    def settings(self) -> dict[str, Any]:
        """The command, its models, and whatever else its results depend on that is not the default."""
        return {"command": self.command} | without_defaults(self._flat())

    def _flat(self) -> dict[str, Any]:
        values = asdict(self)
        values |= values.pop("bursts")
        values |= {"asr_model": self.whisper, "captioner": self.captioner, "split": self.split}
        for name in ("command", "captions", "channels", "device", "threads"):
            del values[name]
        return {name: _as_json(value) for name, value in values.items()}


def without_defaults(settings: Mapping[str, Any]) -> dict[str, Any]:
    defaults = Options(asr_model=None)._flat()
    return {name: value for name, value in settings.items() if name not in defaults or value != defaults[name]}


def _checked_speakers(given: str | int | Path | None) -> str | int | None:
    if given is None:
        return None
    text = str(given)
    if text.lower() == "auto":
        return "auto"
    if text.isdecimal() and 1 <= int(text) <= MOST_SPEAKERS:
        return int(text)
    if text.isdecimal() or not os.path.exists(text):
        raise OptionError(f"speakers are auto, a number from 1 to {MOST_SPEAKERS}, or an RTTM file; got {text!r}")
    return text


def _as_json(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return list(value) if isinstance(value, tuple) else value
