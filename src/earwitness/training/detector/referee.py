"""The referee's network: a small head on every layer of Whisper-tiny's frozen encoder.

Whisper has heard far more voices than the detector, so it knows better what is speech and what is not.
"""

from functools import cached_property

import numpy as np
import torch
from onnxruntime import InferenceSession
from torch import Tensor, nn

from earwitness.audio import levels
from earwitness.core.records import Floats
from earwitness.detect import features
from earwitness.runtime.session import open_session
from earwitness.training.detector.network import RARE, stretch
from earwitness.whisper import mel, models
from earwitness.whisper.checkpoint import Checkpoint
from earwitness.whisper.encoder_graph import EncoderGraph

ENCODER = "openai/whisper-tiny"
HIDDEN = 256
LOWEST_POWER = 2e-7  # in place of Whisper's floor of 80 dB under the peak


def encoder_graph() -> bytes:
    """Maps the detector's `power` to `layers`, the outputs of all layers side by side, every 80 ms."""
    weights = Checkpoint(models.find_checkpoint(ENCODER))
    graph = EncoderGraph(weights)
    config = weights.config

    def halve(x: str, width: int) -> str:
        return graph.node(
            "ReduceMean", graph.node("Reshape", x, np.array([1, -1, 2, width])), np.array([2]), keepdims=0
        )

    filters = mel.filters(config["num_mel_bins"], features.BINS).T * np.float32(
        levels.USUAL_LEVEL * features.FULL_SCALE
    )
    x = graph.node("Log", graph.node("Max", graph.node("MatMul", "power", filters), np.float32(LOWEST_POWER)))
    x = graph.node("Add", graph.node("Mul", x, np.float32(0.25 / np.log(10))), np.float32(1))
    x = graph.embed(graph.node("Transpose", x, perm=[0, 2, 1]), positions=256)
    layers = [halve(graph.layer(x, 0), config["d_model"])]  # the later layers then cost half
    for index in range(1, config["encoder_layers"]):
        layers.append(graph.layer(layers[-1], index))
    x = halve(graph.node("Concat", *layers, axis=2), len(layers) * config["d_model"])
    return graph.serialise("power", [1, "steps", features.BINS], x, name="layers")


class Head(nn.Module):
    def __init__(self, inputs: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.standardise = nn.BatchNorm1d(inputs, affine=False)
        self.local = nn.Sequential(nn.Linear(inputs, HIDDEN), nn.ReLU(), nn.LayerNorm(HIDDEN), nn.Dropout(dropout))
        self.context = nn.LSTM(HIDDEN, HIDDEN // 2, batch_first=True, bidirectional=True)
        self.join = nn.Sequential(nn.Linear(2 * HIDDEN, HIDDEN), nn.ReLU())
        self.head = nn.Linear(HIDDEN, outputs)
        nn.init.constant_(self.head.bias, RARE)

    def hidden(self, layers: Tensor) -> Tensor:
        local = self.local(self.standardise(layers.flatten(0, 1)).reshape(layers.shape))
        return stretch(self.join(torch.cat([local, self.context(local)[0]], 2)), 2)

    def forward(self, layers: Tensor) -> Tensor:
        logits: Tensor = self.head(self.hidden(layers))
        return logits


class RefereeNetwork(Head):
    """The head, and beside it the encoder, which runs in int8 on the CPU exactly as it will in use."""

    def __init__(self, outputs: int, dropout: float) -> None:
        self.graph = encoder_graph()
        super().__init__(open_session(self.graph, 1).get_outputs()[0].shape[2], outputs, dropout)

    def encode(self, power: Floats) -> Floats:
        """The head's input for one spectrogram."""
        return np.asarray(self._encoder.run(None, {"power": power[None]})[0][0])

    @cached_property
    def _encoder(self) -> InferenceSession:
        """Opened by the process that uses it, since a session's threads do not survive a fork."""
        return open_session(self.graph, torch.get_num_threads())
