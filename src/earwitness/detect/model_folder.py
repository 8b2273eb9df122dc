"""A trained detector on disk: its files, and its `config.json`."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

import msgspec

from earwitness.core import taxonomy
from earwitness.detect.events import Kind, built_in_kind
from earwitness.detect.published import config as published
from earwitness.errors import FormatError, ModelError, OptionError
from earwitness.files.schema import Probability, check_version, validate
from earwitness.files.text import place, read_text
from earwitness.runtime.hub import locate

FORMAT_VERSION = 3
PROFILES = ("balanced", "sensitive", "precise")
EMBEDDED = Path(__file__).parent.parent / "model"

CONFIG = "config.json"
NETWORK = "model.onnx"
REFEREE = "referee.onnx"
NAMER = "namer.safetensors"
PUBLISHED_WEIGHTS = published.WEIGHTS

DETECTOR_TYPE = "earwitness-detector"
LOCATOR_TYPE = "earwitness-locator"
PUBLISHED_TYPE = published.MODEL_TYPE

BURST = "burst"  # an output for any vocal sound, which also lets clips of unknown type teach something
UNCLAIMED = 0.65  # what that output counts for where no class claims the sound, which is then mostly a breath


@dataclass(frozen=True)
class SoundClass:
    name: str
    thresholds: dict[str, Probability]  # by profile; empty if the class is off
    clips: int = 0  # recordings in the training data
    f1: float | None = None  # on held-out mixtures, where enough recordings were held out
    note: str = ""  # why it is off, or what else its user should know
    kind: Kind | None = None  # None for that of the built-in class of this name
    offset: Annotated[float, msgspec.Meta(ge=-10, le=10)] = 0.0  # calibrates `prob`: see `Tracker`


class Columns(msgspec.Struct, frozen=True):
    """Where each track lies among a network's outputs."""

    classes: list[int]
    burst: list[int]  # these add up to it
    speech: int

    @classmethod
    def usual(cls, outputs: int) -> "Columns":
        """The order that training exports: the classes, any burst, speech."""
        *classes, burst, speech = range(outputs)
        return cls(classes, [burst], speech)


@dataclass(frozen=True)
class ModelConfig:
    """The schema of `config.json`. Version 2 has no `outputs`, `kind` or `offset`, and so takes their defaults."""

    name: str
    licence: str
    classes: list[SoundClass]
    outputs: list[str] = field(default_factory=list)  # the network's, in order; by default as in `Columns.usual`

    def __post_init__(self) -> None:
        names = [entry.name for entry in self.classes]
        if len(set(names)) < len(names):
            raise ValueError("two classes have the same name")
        if not self.outputs:
            self.outputs.extend([*names, BURST, taxonomy.SPEECH])
        for name in names:
            if name not in self.outputs:
                raise ValueError(f"the class {name} is not among the outputs")

    @property
    def kinds(self) -> dict[str, Kind]:
        return {entry.name: entry.kind or built_in_kind(entry.name) for entry in self.classes}

    @property
    def offsets(self) -> dict[str, float]:
        return {entry.name: entry.offset for entry in self.classes}

    @property
    def columns(self) -> Columns:
        classes = [self.outputs.index(entry.name) for entry in self.classes]
        return Columns(classes, self.burst_columns, self.outputs.index(taxonomy.SPEECH))

    @property
    def burst_columns(self) -> list[int]:
        """The output for any burst or, in a network that has none, the vocal classes that are on."""
        if BURST in self.outputs:
            return [self.outputs.index(BURST)]
        kinds = self.kinds
        on = [entry.name for entry in self.classes if "balanced" in entry.thresholds]
        bursts = [name for name in on if kinds[name] == "vocal" and name not in taxonomy.IN_ANY_SPEECH]
        return [self.outputs.index(name) for name in bursts]

    def thresholds(self, profile: str) -> dict[str, float]:
        """Of the classes that are on."""
        check_profile(profile)
        chosen = {entry.name: entry.thresholds[profile] for entry in self.classes if profile in entry.thresholds}
        known = sorted({name for entry in self.classes for name in entry.thresholds})
        if known and not chosen:
            raise OptionError(f"{self.name} has no {profile} profile: choose {' or '.join(known)}")
        return chosen

    def write(self, folder: Path) -> None:
        kinds = self.kinds
        stated = replace(self, classes=[replace(entry, kind=kinds[entry.name]) for entry in self.classes])
        write_config(folder, {"model_type": DETECTOR_TYPE, "version": FORMAT_VERSION} | asdict(stated))

    @classmethod
    def read(cls, folder: Path) -> "ModelConfig":
        with reading_config(folder) as record:
            model_type = record.get("model_type", DETECTOR_TYPE)
            if model_type == LOCATOR_TYPE:
                raise ModelError(f"{folder} only locates bursts: use it with `earwitness bursts`")
            if model_type != (PUBLISHED_TYPE if is_published(folder) else DETECTOR_TYPE):
                raise ModelError(f"{folder} holds a model of type {model_type!r}, which is not a detector")
            if is_published(folder):
                return _from_published(published.read_published(folder / CONFIG))
            version = validate(record, Versioned).version
            check_version(version, FORMAT_VERSION)
            if version < 2:
                raise ModelError(
                    f"{folder} is a version 1 model folder, which is no longer read: train into a new folder, "
                    f'with start_from = "{folder}" under [network] to keep what it has learnt'
                )
            config = validate(record, cls)
            if taxonomy.SPEECH not in config.outputs:
                raise ValueError(f"{taxonomy.SPEECH} is not among the outputs")
            return config


class Versioned(msgspec.Struct, frozen=True):
    """What is read first, since a newer format may differ in all else."""

    version: int


@contextmanager
def model_errors(path: Path) -> Iterator[None]:
    """A fault in one of a model's files is a ModelError that names the file."""
    try:
        with place(path):
            yield
    except FormatError as error:
        raise ModelError(str(error)) from error
    except OSError as error:
        raise ModelError(f"{path} cannot be read: {error}") from error


@contextmanager
def reading_config(folder: Path) -> Iterator[dict[str, Any]]:
    if not _complete(folder):
        raise ModelError(
            f"{folder} is not a detector's folder: it needs {CONFIG}, and {NETWORK} or {PUBLISHED_WEIGHTS}. "
            "`earwitness train convert` makes one of a published .pt file"
        )
    with model_errors(folder / CONFIG):
        yield validate(json.loads(read_text(folder / CONFIG)), dict[str, Any])


def write_config(folder: Path, record: dict[str, Any]) -> None:
    """Into a folder that is still being built."""
    (folder / CONFIG).write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", "utf-8")


def check_profile(profile: str) -> None:
    if profile not in PROFILES:
        raise OptionError(f"unknown profile {profile!r}: choose {', '.join(PROFILES)}")


def find_model(name: str | Path | None) -> Path:
    """An embedded model, a folder, or a Hugging Face repository's files."""
    if name in (None, "embedded"):
        return EMBEDDED
    if name == "fast" and not _complete(Path("fast")):
        return EMBEDDED / "fast"
    files = [NETWORK, REFEREE, NAMER, "*.json", f"*{PUBLISHED_WEIGHTS}"]
    folder = locate(str(name), files, lambda path: _complete(path) or _complete(path / "checkpoints"))
    if not _complete(folder) and _complete(folder / "checkpoints"):
        return folder / "checkpoints"
    return folder


def is_published(folder: Path) -> bool:
    return not (folder / NETWORK).is_file()


def _complete(folder: Path) -> bool:
    return (folder / CONFIG).is_file() and ((folder / NETWORK).is_file() or (folder / PUBLISHED_WEIGHTS).is_file())


def _from_published(config: published.PublishedConfig) -> ModelConfig:
    classes = []
    for name in config.classes:
        thresholds = {key: of.thresholds[name] for key, of in config.profiles.items() if name in of.thresholds}
        kind: Kind | None = None
        if config.vocal is not None:
            kind = "vocal" if name in config.vocal else "background"
        classes.append(SoundClass(name, thresholds, kind=kind))
    return ModelConfig(PUBLISHED_TYPE, config.licence, classes, outputs=config.classes)
