"""A trained speaker network as a model folder."""

import hashlib
import json
from pathlib import Path

import msgspec
import torch

from earwitness.speakers.features import BINS
from earwitness.speakers.model import CONFIG, FORMAT_VERSION, MODEL_TYPE, NETWORK, SpeakerConfig
from earwitness.training.detector.export import trace
from earwitness.training.speakers.network import SpeakerNetwork


def export(network: SpeakerNetwork, folder: Path, licence: str) -> None:
    model = trace(network.cpu(), torch.ones(1, 100, BINS), "power", ["embedding"])
    model.graph.output[0].type.tensor_type.ClearField("shape")
    data = model.SerializeToString()
    (folder / NETWORK).write_bytes(data)
    config = SpeakerConfig(MODEL_TYPE, FORMAT_VERSION, f"{MODEL_TYPE}-{hashlib.sha256(data).hexdigest()[:8]}", licence)
    (folder / CONFIG).write_text(json.dumps(msgspec.to_builtins(config), indent=1) + "\n", "utf-8")
