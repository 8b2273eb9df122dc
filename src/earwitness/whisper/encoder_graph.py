"""Whisper's encoder as an int8 ONNX graph, written straight from its weights."""

from pathlib import Path

import numpy as np

from earwitness.core.records import Floats
from earwitness.runtime.graph import FUSED, Graph, seven_bits
from earwitness.whisper.checkpoint import Checkpoint


class EncoderGraph(Graph):
    def __init__(self, weights: Checkpoint) -> None:
        super().__init__()
        self.weights = weights

    def linear(self, x: str, *names: str) -> str:
        return self.project(x, *self.weights.linear(*names))

    def project(self, x: str, weight: Floats, bias: Floats) -> str:
        return self.node("DynamicQuantizeMatMul", x, *seven_bits(weight.T), "", bias, domain=FUSED)

    def project_rows(self, x: str, weight: Floats, bias: Floats) -> str:
        """For GELU's output. A few of its rows are far larger than the others, which one scale would round away."""
        peak = self.node("Max", self.node("ReduceMax", x, np.array([-1])), np.float32(0.2))
        product = self.project(self.node("Div", x, peak), weight, np.zeros_like(bias))
        return self.node("Add", self.node("Mul", product, peak), bias)

    def norm(self, x: str, name: str) -> str:
        return self.node("LayerNormalization", x, *self.weights.linear(name), epsilon=1e-5)

    def convolve(self, x: str, name: str, stride: int) -> str:
        return self.node("Gelu", self.node("Conv", x, *self.weights.linear(name), pads=[1, 1], strides=[stride]))

    def embed(self, mel: str, positions: int | None = None) -> str:
        """From (1, bands, steps) to (1, steps / 2, width), for input of up to `positions` times 20 ms."""
        x = self.convolve(self.convolve(mel, "encoder.conv1", 1), "encoder.conv2", 2)
        table = self.weights["encoder.embed_positions.weight"][:positions]
        places = self.node("Slice", table, np.array([0]), self.node("Shape", x, start=2))
        return self.node("Add", self.node("Transpose", x, perm=[0, 2, 1]), places)

    def encode(self, mel: str) -> str:
        x = self.embed(mel)
        for index in range(self.weights.config["encoder_layers"]):
            x = self.layer(x, index)
        return self.norm(x, "encoder.layer_norm")

    def layer(self, x: str, index: int) -> str:
        name = f"encoder.layers.{index}"
        normed = self.norm(x, f"{name}.self_attn_layer_norm")
        projections = [self.linear(normed, f"{name}.self_attn.{part}_proj") for part in "qkv"]
        heads = self.weights.config["encoder_attention_heads"]
        attended = self.node("MultiHeadAttention", *projections, domain=FUSED, num_heads=heads)
        return self.feed_forward(self.node("Add", x, self.linear(attended, f"{name}.self_attn.out_proj")), name)

    def feed_forward(self, x: str, name: str) -> str:
        wide = self.node("Gelu", self.linear(self.norm(x, f"{name}.final_layer_norm"), f"{name}.fc1"))
        return self.node("Add", x, self.project_rows(wide, *self.weights.linear(f"{name}.fc2")))


def write_encoder(weights: Checkpoint, path: Path) -> None:
    """The graph maps `mel` (1, bands, steps) to (1, steps / 2, width)."""
    graph = EncoderGraph(weights)
    path.write_bytes(graph.serialise("mel", [1, weights.config["num_mel_bins"], "steps"], graph.encode("mel")))
