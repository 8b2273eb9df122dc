"""Whisper's decoder as int8 ONNX graphs: the cross-attention's keys and values, and one step."""

from pathlib import Path

import numpy as np

from earwitness.core.records import Floats
from earwitness.runtime.graph import FUSED
from earwitness.whisper import layout
from earwitness.whisper.checkpoint import Checkpoint
from earwitness.whisper.encoder_graph import EncoderGraph

_ZERO = np.uint8(128)


class _StepGraph(EncoderGraph):
    """Several tokens for each row of a batch. `mask` says which entries of the KV cache each of them may see.

    Tables are numbered 2 * layer for keys, and one more for values.
    Each token is quantised by itself, so that no clip's words depend on the others in its batch.
    """

    def __init__(self, weights: Checkpoint) -> None:
        super().__init__(weights)
        self._heads: int = weights.config["decoder_attention_heads"]
        self._width: int = weights.config["d_model"]
        self._present: dict[str, str] = {}
        self._alignment: list[str] = []

    def project(self, x: str, weight: Floats, bias: Floats) -> str:
        # Products of two unsigned bytes cannot overflow on any processor, so these weights keep all 8 bits.
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 127
        levels = (np.rint(weight.T / scale) + 128).astype(np.uint8)
        peak = self.node("Max", self.node("ReduceMax", self.node("Abs", x), np.array([-1])), np.float32(1e-12))
        step = np.float32(1 / 127)
        rounded = self.node("QuantizeLinear", self.node("Div", x, peak), step, _ZERO)
        product = self.node("MatMulIntegerToFloat", rounded, levels, step, scale, _ZERO, _ZERO, domain=FUSED)
        return self.node("Add", self.node("Mul", product, peak), bias)

    project_rows = project

    def step(self) -> bytes:
        layers = self.weights.config["decoder_layers"]
        inputs: dict[str, list[int | str]] = {
            "x": ["rows", "queries", self._width],
            "mask": ["rows", 1, "queries", "entries"],
        }
        for table in range(2 * layers):
            inputs[f"past{table}"] = ["rows", self._heads, "past", self._width // self._heads]
            inputs[f"cross{table}"] = ["rows", self._heads, "steps", self._width // self._heads]
        x = "x"
        for layer in range(layers):
            x = self.node("Add", x, self._self_attention(x, layer))
            x = self.node("Add", x, self._cross_attention(x, layer))
            x = self.feed_forward(x, f"decoder.layers.{layer}")
        outputs = {
            "log_probs": self.node("LogSoftmax", self._logits(x)),
            "attention": self.node("Concat", *self._alignment, axis=1),
        }
        return self.model(inputs, outputs | self._present)

    def _self_attention(self, x: str, layer: int) -> str:
        name = f"decoder.layers.{layer}.self_attn"
        packed = self.linear(self.norm(x, f"{name}_layer_norm"), *(f"{name}.{part}_proj" for part in "qkv"))
        query, key, value = (self._third(packed, index) for index in range(3))
        keys = self._append(2 * layer, key)
        values = self._append(2 * layer + 1, value)
        shares = self.node("Softmax", self.node("Add", self._scores(query, keys), "mask"))
        return self.linear(self._weighted(shares, values), f"{name}.out_proj")

    def _cross_attention(self, x: str, layer: int) -> str:
        name = f"decoder.layers.{layer}.encoder_attn"
        query = self.linear(self.norm(x, f"{name}_layer_norm"), f"{name}.q_proj")
        shares = self.node("Softmax", self._scores(query, f"cross{2 * layer}"))
        aligning = [head for index, head in self.weights.alignment_heads() if index == layer]
        if aligning:
            self._alignment.append(self.node("Gather", shares, np.array(aligning), axis=1))
        return self.linear(self._weighted(shares, f"cross{2 * layer + 1}"), f"{name}.out_proj")

    def _logits(self, x: str) -> str:
        name = "proj_out.weight" if "proj_out.weight" in self.weights else "decoder.embed_tokens.weight"
        table = self.weights[name]
        return self.project(self.norm(x, "decoder.layer_norm"), table, np.zeros(len(table), np.float32))

    def _third(self, packed: str, index: int) -> str:
        first = np.array([index * self._width])
        return self.node("Slice", packed, first, first + self._width, np.array([2]))

    def _append(self, table: int, new: str) -> str:
        present = self.node("Concat", f"past{table}", self._by_head(new), axis=2)
        self._present[f"present{table}"] = present
        return present

    def _by_head(self, x: str) -> str:
        split = self.node("Reshape", x, np.array([0, 0, self._heads, -1]))
        return self.node("Transpose", split, perm=[0, 2, 1, 3])

    def _scores(self, query: str, keys: str) -> str:
        alpha = np.float32((self._heads / self._width) ** 0.5)
        scaled = self._by_head(self.node("Mul", query, alpha))  # the product's own alpha is much slower
        return self.node("FusedMatMul", scaled, keys, domain=FUSED, transB=1)

    def _weighted(self, shares: str, values: str) -> str:
        by_token = self.node("Transpose", self.node("MatMul", shares, values), perm=[0, 2, 1, 3])
        return self.node("Reshape", by_token, np.array([0, 0, -1]))


def write_decoder(weights: Checkpoint, folder: Path) -> None:
    (folder / layout.CROSS_KV).write_bytes(_cross_kv(weights))
    (folder / layout.STEP).write_bytes(_StepGraph(weights).step())
    tables = [weights["decoder.embed_tokens.weight"], weights["decoder.embed_positions.weight"]]
    np.save(folder / layout.EMBEDDINGS, np.concatenate(tables).astype(np.float16))


def _cross_kv(weights: Checkpoint) -> bytes:
    graph = EncoderGraph(weights)
    layers = range(weights.config["decoder_layers"])
    projections = [f"decoder.layers.{layer}.encoder_attn.{part}_proj" for layer in layers for part in "kv"]
    tables = graph.linear("encoded", *projections)
    return graph.serialise("encoded", [1, "steps", weights.config["d_model"]], tables)
