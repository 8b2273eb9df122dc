"""Published PyTorch checkpoints as model folders. Only tensors and plain values are unpickled."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file

from earwitness.bursts.laion import LocatorConfig
from earwitness.bursts.locator import VocalBurstLocator
from earwitness.bursts.spans import Settings
from earwitness.core.records import Floats
from earwitness.detect.model_folder import CONFIG, NETWORK, PUBLISHED_TYPE, PUBLISHED_WEIGHTS
from earwitness.errors import ModelError, OptionError
from earwitness.files.atomic import atomic_folder, sole_writer
from earwitness.runtime.hub import locate
from earwitness.whisper import mel
from earwitness.whisper.checkpoint import Checkpoint
from earwitness.whisper.encoder_graph import EncoderGraph

FILES = ("model_v2.pt", "model.pt", "best.pt")  # in order of preference
_LAION_V1, _LAION_V2 = Settings(0.88, 0.3, 0.5), Settings(0.5, 0.1, 0.1)


class _ExactGraph(EncoderGraph):
    """Not int8, since what that would cost the published weights is unmeasured."""

    def project(self, x: str, weight: Floats, bias: Floats) -> str:
        return self.affine(x, weight, bias)


def convert(source: str, out: Path, file: str | None = None) -> None:
    """`source` is a .pt file, or a folder or repository that holds `file`."""
    if out.exists() and any(out.iterdir()):
        raise OptionError(f"{out} is not empty: choose another folder")
    path = _find(source, file)
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:  # the unpickler fails on other files in any way at all
        raise ModelError(
            f"{path} is no PyTorch file, or holds more than weights, which would be unsafe to load"
        ) from error
    with sole_writer(out), atomic_folder(out) as built:
        if isinstance(state, Mapping) and "whisper.encoder.conv1.weight" in state:
            with tempfile.TemporaryDirectory(dir=built) as scratch:
                _write_locator(state, path, Path(scratch), built)
        elif isinstance(state, Mapping) and {"model", "classes"} <= state.keys():
            _write_detector(state, path, built)
        else:
            raise ModelError(f"{path} is neither LAION's locator nor the Speech Event Detector")
        VocalBurstLocator(built)  # it loads both kinds


def _find(source: str, file: str | None) -> Path:
    if Path(source).is_file():
        return Path(source)
    names = [file] if file else FILES
    for name in names:
        path = _fetch(source, name)
        if path.is_file():
            return path
    raise ModelError(f"{source} holds no {' or '.join(names)}")


def _fetch(source: str, name: str) -> Path:
    return locate(source, [name, "*.json"], lambda folder: (folder / name).is_file()) / name


def _write_detector(state: Mapping[str, Any], path: Path, out: Path) -> None:
    save_file({name: value.contiguous() for name, value in state["model"].items()}, out / PUBLISHED_WEIGHTS)
    for thresholds in path.parent.glob("threshold*.json"):
        shutil.copyfile(thresholds, out / thresholds.name)
    (out / CONFIG).write_text(json.dumps({"model_type": PUBLISHED_TYPE, "classes": list(state["classes"])}), "utf-8")


def _write_locator(state: Mapping[str, torch.Tensor], path: Path, scratch: Path, out: Path) -> None:
    """Whisper's encoder, then a projection, a convolution over time, and one logit every 20 ms."""
    kept = {k.removeprefix("whisper."): v.float().contiguous() for k, v in state.items() if ".decoder." not in k}
    width, bands, _ = kept["encoder.conv1.weight"].shape
    layers = sum(name.endswith(".fc1.weight") for name in kept)
    save_file(kept, scratch / "model.safetensors")
    config = {"model_type": "whisper", "encoder_attention_heads": width // 64, "encoder_layers": layers}
    (scratch / CONFIG).write_text(json.dumps(config), "utf-8")
    weights = Checkpoint(scratch)
    graph = _ExactGraph(weights)
    x = graph.node("Gelu", graph.linear(graph.encode("mel"), "proj.0"))
    x = graph.node("Conv", graph.node("Transpose", x, perm=[0, 2, 1]), *weights.linear("temporal.0"), pads=[3, 3])
    weight, bias = weights.linear("out")
    x = graph.node("Sigmoid", graph.node("Conv", graph.node("Gelu", x), weight[:, :, None], bias))
    x = graph.node("Reshape", x, np.array([1, mel.STEPS // 2, 1]))
    (out / NETWORK).write_bytes(graph.serialise("mel", [1, bands, mel.STEPS], x, name="probs"))
    settings = _LAION_V1 if path.name == "model.pt" else _LAION_V2
    LocatorConfig(f"vocalburst-locator/{path.name}", "unspecified", settings).write(out)
