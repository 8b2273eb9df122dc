"""Whisper's encoder as an int8 ONNX graph, written straight from its weights."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from earwitness.asr.checkpoint import Checkpoint

# Without VNNI, x86 adds pairs of uint8 x int8 products in 16 bits. Weights up to 63 cannot overflow that.
LARGEST_WEIGHT = 63
_FUSED = "com.microsoft"


class _Graph:
    def __init__(self, weights: Checkpoint) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def node(self, kind: str, *inputs: Any, domain: str = "", **attributes: Any) -> str:
        """Add an operation and return its output's name. Inputs are such names, or arrays."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(kind, names, [f"n{len(self.nodes)}"], domain=domain, **attributes))
        return str(self.nodes[-1].output[0])

    def _constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"c{len(self.constants)}"))
        return str(self.constants[-1].name)

    def linear(self, x: str, name: str) -> str:
        weight, bias = self.weights.linear(name)
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / LARGEST_WEIGHT
        quantised = np.rint(weight.T / scale).astype(np.int8)
        return self.node("DynamicQuantizeMatMul", x, quantised, scale, "", bias, domain=_FUSED)

    def norm(self, x: str, name: str) -> str:
        return self.node("LayerNormalization", x, *self.weights.linear(name), epsilon=1e-5)

    def convolve(self, x: str, name: str, stride: int) -> str:
        return self.node("Gelu", self.node("Conv", x, *self.weights.linear(name), pads=[1, 1], strides=[stride]))

    def layer(self, x: str, name: str) -> str:
        normed = self.norm(x, f"{name}.self_attn_layer_norm")
        projections = [self.linear(normed, f"{name}.self_attn.{part}_proj") for part in "qkv"]
        heads = self.weights.config["encoder_attention_heads"]
        attended = self.node("MultiHeadAttention", *projections, domain=_FUSED, num_heads=heads)
        x = self.node("Add", x, self.linear(attended, f"{name}.self_attn.out_proj"))
        wide = self.node("Gelu", self.linear(self.norm(x, f"{name}.final_layer_norm"), f"{name}.fc1"))
        return self.node("Add", x, self.linear(wide, f"{name}.fc2"))


def write_encoder(weights: Checkpoint, path: Path) -> None:
    """The graph maps `mel` (1, bands, 3000) to (1, 1500, width)."""
    graph, config = _Graph(weights), weights.config
    x = graph.convolve(graph.convolve("mel", "encoder.conv1", 1), "encoder.conv2", 2)
    x = graph.node("Add", graph.node("Transpose", x, perm=[0, 2, 1]), weights["encoder.embed_positions.weight"])
    for index in range(config["encoder_layers"]):
        x = graph.layer(x, f"encoder.layers.{index}")
    x = graph.norm(x, "encoder.layer_norm")
    mel = helper.make_tensor_value_info("mel", onnx.TensorProto.FLOAT, [1, config["num_mel_bins"], 3000])
    encoded = helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, None)
    body = helper.make_graph(graph.nodes, "whisper_encoder", [mel], [encoded], graph.constants)
    versions = [helper.make_opsetid("", 20), helper.make_opsetid(_FUSED, 1)]
    onnx.save(helper.make_model(body, opset_imports=versions, ir_version=9), path)
