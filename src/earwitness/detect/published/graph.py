"""The Speech Event Detector's network as an ONNX graph, from its state dict."""

from collections.abc import Mapping

import numpy as np

from earwitness.core.records import Floats
from earwitness.detect import features
from earwitness.runtime.graph import FUSED, Graph

BANDS = 64
LAYERS = 6
HEADS = 8
BLOCKS = ((48, (1, 1)), (48, (2, 1)), (96, (2, 1)), (96, (2, 2)), (192, (2, 2)))  # channels, (band, time) strides


def build(weights: Mapping[str, Floats], frames: int) -> bytes:
    """The graph maps `power` (4 * frames - 3, BINS) to probabilities, (1, frames, classes)."""
    graph = _PublishedGraph(weights)
    x = graph.log_mel("power")
    for index, (_, strides) in enumerate(BLOCKS):
        x = graph.convolution(x, f"front.{index}.net.0", f"front.{index}.net.1", strides)
        x = graph.convolution(x, f"front.{index}.net.3", f"front.{index}.net.4", (1, 1))
    x = graph.node("Reshape", x, np.array([1, -1, frames]))
    x = graph.node("Transpose", x, perm=[0, 2, 1])
    x = graph.node("Add", graph.linear(x, "proj"), weights["pe"][:frames])
    for index in range(LAYERS):
        x = graph.node("Add", x, graph.attention(x, f"enc.layers.{index}"))
        x = graph.node("Add", x, graph.feed_forward(x, f"enc.layers.{index}"))
    probs = graph.node("Sigmoid", graph.linear(x, "head"))
    return graph.serialise("power", [4 * frames - 3, features.BINS], probs)


class _PublishedGraph(Graph):
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        super().__init__()
        self._weights = weights

    def log_mel(self, power: str) -> str:
        """(dB + 60) / 20, held between -1 and 3, as an image of (1, 1, bands, time)."""
        x = self.node("MatMul", power, features.mel_filters(BANDS))
        x = self.node("Log", self.node("Add", x, np.float32(1e-9)))
        x = self.node("Add", self.node("Mul", x, np.float32(0.5 / np.log(10))), np.float32(3))
        x = self.node("Min", self.node("Max", x, np.float32(-1)), np.float32(3))
        return self.node("Unsqueeze", self.node("Transpose", x), np.array([0, 1]))

    def convolution(self, x: str, name: str, norm: str, strides: tuple[int, int]) -> str:
        x = self.node("Conv", x, *self._parameters(name), pads=[1] * 4, strides=strides)
        statistics = self._weights[f"{norm}.running_mean"], self._weights[f"{norm}.running_var"]
        return self.node("Relu", self.node("BatchNormalization", x, *self._parameters(norm), *statistics))

    def attention(self, x: str, layer: str) -> str:
        normed = self.node("LayerNormalization", x, *self._parameters(f"{layer}.norm1"))
        weights = np.split(self._weights[f"{layer}.self_attn.in_proj_weight"], 3)
        biases = np.split(self._weights[f"{layer}.self_attn.in_proj_bias"], 3)
        projections = [self.affine(normed, weight, bias) for weight, bias in zip(weights, biases, strict=True)]
        attended = self.node("MultiHeadAttention", *projections, domain=FUSED, num_heads=HEADS)
        return self.linear(attended, f"{layer}.self_attn.out_proj")

    def feed_forward(self, x: str, layer: str) -> str:
        normed = self.node("LayerNormalization", x, *self._parameters(f"{layer}.norm2"))
        wide = self.node("Gelu", self.linear(normed, f"{layer}.linear1"))
        return self.linear(wide, f"{layer}.linear2")

    def linear(self, x: str, name: str) -> str:
        return self.affine(x, *self._parameters(name))

    def _parameters(self, name: str) -> tuple[Floats, Floats]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
