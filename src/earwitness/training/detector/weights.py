"""The trainable weights of a model folder, from which another run can start."""

import json
from collections.abc import Sequence
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import nn

from earwitness.detect.model_folder import CONFIG, EMBEDDED, PUBLISHED_WEIGHTS, ModelConfig
from earwitness.errors import ModelError
from earwitness.runtime.hub import locate
from earwitness.training.detector.article import ArticleNetwork
from earwitness.training.detector.distil import narrowed

WEIGHTS = "weights.safetensors"


def save_weights(network: nn.Module, outputs: Sequence[str], folder: Path) -> None:
    """Matrices are stored in half precision; statistics and biases, which are small, are not."""
    state = {}
    for name, tensor in network.state_dict().items():
        stored = tensor.half() if tensor.ndim > 1 else tensor
        state[name] = stored.contiguous()
    (folder / WEIGHTS).write_bytes(save(state, {"outputs": json.dumps(list(outputs))}))


def start_from(network: nn.Module, outputs: Sequence[str], name: str) -> None:
    """Load a detector (ours or in the published layout), or the first stages of an image ResNet-18."""
    names = [WEIGHTS, PUBLISHED_WEIGHTS]
    folder = EMBEDDED
    if name != "embedded":
        folder = locate(name, [*names, CONFIG], lambda path: any((path / file).exists() for file in names))
    try:
        if (folder / WEIGHTS).exists():
            with safe_open(folder / WEIGHTS, "pt") as file:
                _load_detector(network, outputs, folder / WEIGHTS, json.loads(file.metadata()["outputs"]))
        elif isinstance(network, ArticleNetwork):
            known = [entry.name for entry in ModelConfig.read(folder).classes]
            _load_detector(network, outputs, folder / PUBLISHED_WEIGHTS, known)
        else:
            _load_image_resnet(network, folder / PUBLISHED_WEIGHTS)
    except (OSError, KeyError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"cannot start from {name}: {' '.join(str(error).split())[:200]}") from error


def _load_detector(network: nn.Module, outputs: Sequence[str], path: Path, known: list[str]) -> None:
    """The head's rows are matched by name, so classes may be added or dropped. The trunk may be smaller.

    A new class starts as the mean of the known ones, which is low for any sound. From random weights it would
    answer to whatever sounds its own run has no clips of.
    """
    state = load_file(path)
    fresh = network.state_dict()
    for key in ("head.weight", "head.bias"):
        for row, name in enumerate(outputs):
            if name in known:
                fresh[key][row] = state[key][known.index(name)]
            else:
                fresh[key][row] = state[key].float().mean(0)
        state[key] = fresh[key]
    if not isinstance(network, ArticleNetwork):
        state = narrowed(state, fresh)
    network.load_state_dict(state)


def _load_image_resnet(network: nn.Module, path: Path) -> None:
    state = load_file(path)
    state["conv1.weight"] = state["conv1.weight"].sum(1, keepdim=True)  # three colours become one channel
    network.load_state_dict(state, strict=False)
