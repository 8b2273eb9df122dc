"""A trained detector on disk: in our layout, or in the one that the Speech Event Detector is published in."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from earwitness.errors import ModelError, OptionError
from earwitness.runtime.hub import locate

FORMAT_VERSION = 2
PROFILES = ("balanced", "sensitive", "precise")
NETWORK, REFEREE, CONFIG = "model.onnx", "referee.onnx", "config.json"
NAMER, PUBLISHED_WEIGHTS = "namer.safetensors", "model.safetensors"
LOCATOR_TYPE, PUBLISHED_TYPE = "earwitness-locator", "sed-cnn-transformer"
BURST = "burst"  # an output for any sound of the speaker's, which also lets clips of unknown type teach something
UNCLAIMED = 0.65  # what that output counts for where no class claims the sound, which is then mostly a breath
EMBEDDED = Path(__file__).parent.parent / "model"

_PUBLISHED_PROFILES = {"balanced": "thresholds.json", "sensitive": "thresholds_sensitive.json"}


@dataclass(frozen=True)
class SoundClass:
    name: str
    thresholds: dict[str, float]  # by profile; empty if the class is off
    clips: int = 0  # recordings in the training data
    f1: float | None = None  # on held-out mixtures, where enough recordings were held out
    note: str = ""  # why it is off, or what else its user should know


@dataclass(frozen=True)
class ModelConfig:
    """The network's outputs are `classes`, in order, then any burst (from version 2 on), then speech."""

    name: str
    licence: str
    classes: list[SoundClass]

    def write(self, folder: Path) -> None:
        record = {"model_type": "earwitness-detector", "version": FORMAT_VERSION} | asdict(self)
        (folder / CONFIG).write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", "utf-8")

    @classmethod
    def read(cls, folder: Path) -> "ModelConfig":
        path = folder / CONFIG
        if not _complete(folder):
            raise ModelError(
                f"{folder} is not a detector's folder: it needs {CONFIG}, and {NETWORK} or {PUBLISHED_WEIGHTS}. "
                "`earwitness train convert` makes one of a published .pt file"
            )
        try:
            record = json.loads(path.read_bytes())
            if is_published(folder):
                return _read_published(folder, record)
            if record.get("model_type") == LOCATOR_TYPE:
                raise ModelError(f"{folder} only locates bursts: use it with `earwitness bursts`")
            if record["version"] > FORMAT_VERSION:
                raise ModelError(f"{path} has format version {record['version']}: upgrade earwitness to load it")
            return cls(record["name"], record["licence"], [SoundClass(**entry) for entry in record["classes"]])
        except KeyError as error:
            raise ModelError(f"{path} has no {error} field") from error
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise ModelError(f"{folder} cannot be read: {error}") from error

    def thresholds(self, profile: str) -> dict[str, float]:
        """Of the classes that are on."""
        check_profile(profile)
        chosen = {entry.name: entry.thresholds[profile] for entry in self.classes if profile in entry.thresholds}
        if not chosen and (known := sorted({name for entry in self.classes for name in entry.thresholds})):
            raise OptionError(f"{self.name} has no {profile} profile: choose {' or '.join(known)}")
        return chosen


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
    return folder / "checkpoints" if not _complete(folder) and _complete(folder / "checkpoints") else folder


def is_published(folder: Path) -> bool:
    return not (folder / NETWORK).is_file()


def _complete(folder: Path) -> bool:
    return (folder / CONFIG).is_file() and ((folder / NETWORK).is_file() or (folder / PUBLISHED_WEIGHTS).is_file())


def _read_published(folder: Path, record: dict[str, Any]) -> ModelConfig:
    """A class that a profile does not list has the threshold 0.5, and one above 1 is off."""

    def table(name: str) -> dict[str, Any]:
        return dict(json.loads((folder / name).read_bytes())) if (folder / name).is_file() else {}

    if record.get("model_type") != PUBLISHED_TYPE:
        raise ModelError(f"{folder} holds a model of type {record.get('model_type')!r}, which is not a detector")
    overrides = table("threshold_overrides.json")
    files = _PUBLISHED_PROFILES | record.get("threshold_profiles", {})
    profiles = {profile: table(Path(file).name) | overrides.get(profile, {}) for profile, file in files.items()}
    classes = [
        SoundClass(name, {profile: value for profile, of in profiles.items() if (value := of.get(name, 0.5)) <= 1})
        for name in record["classes"]
    ]
    return ModelConfig(PUBLISHED_TYPE, record.get("license", "unspecified"), classes)
