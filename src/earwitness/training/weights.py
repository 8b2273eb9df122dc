"""The trainable weights of a model folder, from which another run can start."""

import json
from collections.abc import Sequence
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save

from earwitness.detect.model_folder import EMBEDDED
from earwitness.errors import ModelError
from earwitness.hub import locate
from earwitness.training.network import Network

WEIGHTS = "weights.safetensors"
_IMAGE_WEIGHTS = "model.safetensors"


def save_weights(network: Network, outputs: Sequence[str], folder: Path) -> None:
    """Matrices are stored in half precision; statistics and biases, which are small, are not."""
    state = {name: (v.half() if v.ndim > 1 else v).contiguous() for name, v in network.state_dict().items()}
    (folder / WEIGHTS).write_bytes(save(state, {"outputs": json.dumps(list(outputs))}))


def start_from(network: Network, outputs: Sequence[str], name: str) -> None:
    """Load a detector ("embedded", a folder or a repository), or the first stages of an image ResNet-18."""
    names = [WEIGHTS, _IMAGE_WEIGHTS]
    folder = EMBEDDED if name == "embedded" else locate(name, names, lambda p: any((p / n).exists() for n in names))
    try:
        if (folder / WEIGHTS).exists():
            _load_detector(network, outputs, folder / WEIGHTS)
        else:
            state = load_file(folder / _IMAGE_WEIGHTS)
            network.load_state_dict(state | {"conv1.weight": state["conv1.weight"].sum(1, keepdim=True)}, strict=False)
    except (OSError, KeyError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"cannot start from {name}: {' '.join(str(error).split())[:200]}") from error


def _load_detector(network: Network, outputs: Sequence[str], path: Path) -> None:
    """The head's rows are matched by name, so classes may be added or dropped."""
    state, fresh = load_file(path), network.state_dict()
    with safe_open(path, "pt") as file:
        known = json.loads(file.metadata()["outputs"])
    for key in ("head.weight", "head.bias"):
        for row, name in enumerate(outputs):
            if name in known:
                fresh[key][row] = state[key][known.index(name)]
        state[key] = fresh[key]
    network.load_state_dict(state)
