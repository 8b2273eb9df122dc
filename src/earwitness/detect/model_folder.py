"""A trained detector on disk: `model.onnx` and `config.json`."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from earwitness.errors import ModelError, OptionError
from earwitness.hub import locate

FORMAT_VERSION = 1
PROFILES = ("balanced", "sensitive", "precise")
NETWORK, CONFIG = "model.onnx", "config.json"
EMBEDDED = Path(__file__).parent.parent / "model"


@dataclass(frozen=True)
class SoundClass:
    name: str
    thresholds: dict[str, float]  # by profile; empty if the class is off
    clips: int = 0  # recordings in the training data
    f1: float | None = None  # on held-out mixtures, where enough recordings were held out
    note: str = ""  # why it is off, or what else its user should know


@dataclass(frozen=True)
class ModelConfig:
    """The network's outputs are `classes`, in order, and then speech."""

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
            raise ModelError(f"{folder} is not a detector's folder: it needs {NETWORK} and {CONFIG}")
        try:
            record = json.loads(path.read_bytes())
            if record["version"] > FORMAT_VERSION:
                raise ModelError(f"{path} has format version {record['version']}: upgrade earwitness to load it")
            return cls(record["name"], record["licence"], [SoundClass(**entry) for entry in record["classes"]])
        except KeyError as error:
            raise ModelError(f"{path} has no {error} field") from error
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(f"{path} cannot be read: {error}") from error


def check_profile(profile: str) -> None:
    if profile not in PROFILES:
        raise OptionError(f"unknown profile {profile!r}: choose {', '.join(PROFILES)}")


def find_model(name: str | Path | None) -> Path:
    """The embedded model, a folder, or a Hugging Face repository's files."""
    return EMBEDDED if name in (None, "embedded") else locate(str(name), [NETWORK, CONFIG], _complete)


def _complete(folder: Path) -> bool:
    return (folder / NETWORK).is_file() and (folder / CONFIG).is_file()
