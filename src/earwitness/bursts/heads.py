"""A namer's small networks, and their file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from earwitness.bursts.lexicon import NO_BURST
from earwitness.core.records import Floats
from earwitness.detect.model_folder import Versioned, model_errors
from earwitness.errors import ModelError
from earwitness.files.schema import check_version, validate

FORMAT_VERSION = 1

_WEIGHTS = ("mean", "scale", "first", "first_bias", "last", "last_bias")


@dataclass(frozen=True)
class _Header:
    """The schema of the file's metadata, which names the outputs."""

    version: int
    encoder: str
    classes: list[str]
    names: dict[str, float | None]

    def __post_init__(self) -> None:
        if self.classes[-1:] != [NO_BURST]:
            raise ValueError(f"the last class must be {NO_BURST}")


@dataclass(frozen=True)
class Heads:
    """Each head is a hidden layer and an output layer: the logits of `classes`, then those of `names`."""

    encoder: str
    classes: list[str]  # the last is no_burst
    names: dict[str, float | None]  # finer names, with their thresholds; None for one that is never given
    weights: dict[str, Floats]  # `mean` and `scale` of the features, then `first`, `last` and their biases, by head

    def __call__(self, vectors: Floats) -> tuple[Floats, Floats]:
        """The probabilities of the classes and of the finer names, averaged over the heads."""
        weights = self.weights
        standardised = (vectors - weights["mean"]) / weights["scale"]
        hidden = np.maximum(0, standardised @ weights["first"] + weights["first_bias"][:, None])
        logits = hidden @ weights["last"] + weights["last_bias"][:, None]
        classes, names = np.split(logits, [len(self.classes)], axis=2)
        return _softmax(classes).mean(axis=0), _sigmoid(names).mean(axis=0)

    def write(self, path: Path) -> None:
        """Matrices are stored in half precision."""
        header = _Header(FORMAT_VERSION, self.encoder, self.classes, self.names)
        stored = {
            name: np.ascontiguousarray(weight, np.float16 if weight.ndim > 2 else weight.dtype)
            for name, weight in self.weights.items()
        }
        path.write_bytes(save(stored, {"namer": json.dumps(asdict(header))}))

    @classmethod
    def read(cls, path: Path) -> "Heads":
        with model_errors(path):
            try:
                with safe_open(path, "np") as file:
                    record = json.loads((file.metadata() or {})["namer"])
                    check_version(validate(record, Versioned).version, FORMAT_VERSION)
                    weights = {name: file.get_tensor(name).astype(np.float32) for name in _WEIGHTS}
            except (KeyError, SafetensorError) as error:
                raise ModelError(f"{path} is not a namer's file: {error}") from error
            header = validate(record, _Header)
            if weights["last"].shape[-1] != len(header.classes) + len(header.names):
                raise ValueError("the heads have another number of outputs than there are classes and names")
        return cls(header.encoder, header.classes, header.names, weights)


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + np.tanh(logits / 2) / 2)  # unlike exp, tanh cannot overflow
