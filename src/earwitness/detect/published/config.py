"""That layout's classes, thresholds and hysteresis, which are spread over several files."""

import json
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from earwitness.files.schema import validate
from earwitness.files.text import place, read_text

T = TypeVar("T")

MODEL_TYPE = "sed-cnn-transformer"
WEIGHTS = "model.safetensors"
USUAL_THRESHOLD = 0.5  # of a class that a profile does not list
USUAL_LOW_RATIO = 0.6

_PROFILE_FILES = {"balanced": "thresholds.json", "sensitive": "thresholds_sensitive.json"}

_Ratio = Annotated[float, msgspec.Meta(gt=0, le=1)]


class _ConfigFile(msgspec.Struct, frozen=True):
    classes: list[str]
    inline_classes: list[str] | None = None
    license: str = "unspecified"
    threshold_profiles: dict[str, str] = msgspec.field(default_factory=dict)


class _DetectConfigFile(msgspec.Struct, frozen=True):
    low_ratio: _Ratio = USUAL_LOW_RATIO


class Profile(msgspec.Struct, frozen=True):
    thresholds: dict[str, float]  # of the classes that are on
    low_ratio: float  # an event lasts while its probability stays above this share of the threshold


class PublishedConfig(msgspec.Struct, frozen=True):
    classes: list[str]  # the network's outputs
    vocal: list[str] | None  # None where the files do not say
    licence: str
    profiles: dict[str, Profile]


def read_published(config_file: Path) -> PublishedConfig:
    """Raises a FormatError that names the file at fault."""
    folder = config_file.parent
    config = _read(config_file, _ConfigFile)
    overrides = _read(folder / "threshold_overrides.json", dict[str, dict[str, float]])
    low_ratio = _read(folder / "detect_config.json", _DetectConfigFile).low_ratio
    profiles = {}
    for profile, file in (_PROFILE_FILES | config.threshold_profiles).items():
        path = folder / Path(file).name
        table = _read(path, dict[str, float]) | overrides.get(profile, {})
        with place(path):
            profiles[profile] = _profile(table, config.classes, low_ratio)
    return PublishedConfig(config.classes, config.inline_classes, config.license, profiles)


def _profile(table: dict[str, float], classes: list[str], low_ratio: float) -> Profile:
    """A threshold above 1 switches its class off."""
    thresholds = {name: table.get(name, USUAL_THRESHOLD) for name in classes}
    own = validate({"low_ratio": table.get("_low_ratio", low_ratio)}, _DetectConfigFile)
    return Profile({name: value for name, value in thresholds.items() if value <= 1}, own.low_ratio)


def _read(path: Path, schema: type[T]) -> T:
    """A file that is absent counts as empty."""
    with place(path):
        return validate(json.loads(read_text(path)) if path.is_file() else {}, schema)
