"""The settings of a training run, read from a TOML file."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from earwitness.errors import EarwitnessError


@dataclass(frozen=True)
class NetworkConfig:
    bands: int = 64
    width: int = 64
    blocks: tuple[int, int, int] = (1, 2, 2)
    hidden: int = 256
    dropout: float = 0.1
    start_from: str = "timm/resnet18.a1_in1k"  # empty: random weights


@dataclass(frozen=True)
class Config:
    steps: int = 6000
    batch: int = 32  # over all processes
    frames: int = 96  # per example, 40 ms each. Short examples hold the most events for their cost
    final_frames: int = 160  # in the last fifth of the steps, to learn windows as long as those in use
    learning_rate: float = 1.5e-3
    weight_decay: float = 0.1
    seed: int = 0
    checkpoint_every: int = 100
    network: NetworkConfig = field(default_factory=NetworkConfig)

    @classmethod
    def read(cls, path: Path) -> "Config":
        try:
            table = tomllib.loads(path.read_text("utf-8-sig"))
            return cls(**table | {"network": NetworkConfig(**table.get("network", {}))})
        except (OSError, ValueError, TypeError) as error:
            raise EarwitnessError(f"{path}: {error}") from error
