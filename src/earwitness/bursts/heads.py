"""A namer's small networks, and their file."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from earwitness.core.records import Floats
from earwitness.errors import ModelError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Heads:
    """Each head is a hidden layer and an output layer: the logits of `classes`, then those of `names`."""

    encoder: str
    classes: list[str]  # the last is no_burst
    names: dict[str, float | None]  # finer names, with their thresholds; None for one that is never given
    weights: dict[str, Floats]  # `mean` and `scale` of the features, then `first`, `last` and their biases, by head

    def __call__(self, vectors: Floats) -> tuple[Floats, Floats]:
        """The probabilities of the classes and of the finer names, averaged over the heads."""
        w = self.weights
        hidden = np.maximum(0, (vectors - w["mean"]) / w["scale"] @ w["first"] + w["first_bias"][:, None])
        classes, names = np.split(hidden @ w["last"] + w["last_bias"][:, None], [len(self.classes)], axis=2)
        odds = np.exp(classes - classes.max(axis=2, keepdims=True))
        return (odds / odds.sum(axis=2, keepdims=True)).mean(axis=0), (0.5 + np.tanh(names / 2) / 2).mean(axis=0)

    def write(self, path: Path) -> None:
        record = {"version": FORMAT_VERSION, "encoder": self.encoder, "classes": self.classes, "names": self.names}
        stored = {
            name: np.ascontiguousarray(v, np.float16 if v.ndim > 2 else v.dtype) for name, v in self.weights.items()
        }
        path.write_bytes(save(stored, {"namer": json.dumps(record)}))

    @classmethod
    def read(cls, path: Path) -> "Heads":
        try:
            with safe_open(path, "np") as file:
                record = json.loads(file.metadata()["namer"])
                weights = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
            if record["version"] > FORMAT_VERSION:
                raise ModelError(f"{path} has format version {record['version']}: upgrade earwitness to load it")
            return cls(record["encoder"], record["classes"], record["names"], weights)
        except (OSError, KeyError, TypeError, ValueError, SafetensorError) as error:
            raise ModelError(f"{path} is not a namer's file: {error}") from error
