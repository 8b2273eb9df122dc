"""The settings of a training run, read from a TOML file."""

import tomllib
from dataclasses import dataclass, field, fields
from pathlib import Path

from earwitness.detect.scorer import STRIDE
from earwitness.errors import EarwitnessError

RESNET = "timm/resnet18.a1_in1k"


def _check(settings: "Config | NetworkConfig") -> None:
    for setting in fields(settings):
        value = getattr(settings, setting.name)
        if setting.type is int and not (isinstance(value, int) and value >= (setting.default != 0)):
            raise ValueError(f"{setting.name} must be a positive whole number, got {value!r}")
        if setting.type is float and not (isinstance(value, int | float) and value >= 0):
            raise ValueError(f"{setting.name} must be a number from 0 up, got {value!r}")


@dataclass(frozen=True)
class NetworkConfig:
    architecture: str = "resnet"  # or "article", whose sizes are fixed
    bands: int = 64
    width: int = 64
    blocks: tuple[int, int, int] = (1, 2, 2)
    hidden: int = 256
    dropout: float = 0.1
    start_from: str = RESNET  # or "embedded", a model folder, or "" for random weights

    def __post_init__(self) -> None:
        object.__setattr__(self, "blocks", tuple(self.blocks))
        _check(self)
        if self.architecture not in ("resnet", "article"):
            raise ValueError(f'architecture must be "resnet" or "article", got {self.architecture!r}')
        if self.architecture == "article" and self.start_from == RESNET:
            object.__setattr__(self, "start_from", "")
        if self.bands % 16 or self.hidden % 2 or len(self.blocks) != 3:
            raise ValueError("bands must be a multiple of 16, hidden even, and blocks three numbers")
        if (self.start_from == RESNET and self.width != 64) or (self.start_from == "embedded" and self.width > 64):
            raise ValueError('the starting weights have width 64: for this width, set start_from = ""')


@dataclass(frozen=True)
class Config:
    name: str = "detector"
    licence: str = "unspecified"  # of the weights; it follows from the data's
    extra_classes: tuple[str, ...] = ()  # labels of the manifest to report after the 54
    without_sources: tuple[str, ...] = ()  # left out of training and calibration, and then scored
    timed_share: float = 0.02  # examples that are cut from `strong` recordings
    steps: int = 6000
    batch: int = 32  # over all processes
    frames: int = 96  # per example, 40 ms each. Short examples hold the most events for their cost
    final_frames: int = 160  # in the last fifth of the steps, to learn windows as long as those in use
    referee_steps: int = 0  # 0 for a model without a referee
    teacher: str = ""  # "embedded" or a model folder, whose probabilities are learnt beside the labels
    learning_rate: float = 1.5e-3
    weight_decay: float = 0.1
    workers: int = 0  # processes that make examples for each training process; 0 for none
    seed: int = 0
    checkpoint_every: int = 100
    calibration_mixtures: int = 2000
    network: NetworkConfig = field(default_factory=NetworkConfig)

    def __post_init__(self) -> None:
        _check(self)
        if isinstance(self.extra_classes, str) or isinstance(self.without_sources, str):
            raise ValueError("extra_classes and without_sources must be lists")
        if self.frames % STRIDE or self.final_frames % STRIDE or min(self.frames, self.final_frames) < 48:
            raise ValueError(f"frames and final_frames must be multiples of {STRIDE}, from 48 up")

    @classmethod
    def read(cls, path: Path) -> "Config":
        try:
            table = tomllib.loads(path.read_text("utf-8-sig"))
            return cls(network=NetworkConfig(**table.pop("network", {})), **table)
        except (OSError, ValueError, TypeError) as error:
            raise EarwitnessError(f"{path}: {error}") from error
