"""Whisper's decoder as int8 ONNX graphs: what it keeps of the audio, and one step of writing."""

import json
from pathlib import Path

import numpy as np

from earwitness.core.records import Floats
from earwitness.runtime.graph import FUSED
from earwitness.whisper import engine_files
from earwitness.whisper.checkpoint import Checkpoint
from earwitness.whisper.encoder_graph import EncoderGraph

_ZERO = np.uint8(128)


class _StepGraph(EncoderGraph):
    """Each row is quantised by itself, so that no clip's words depend on the others in its batch."""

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
        config, x = self.weights.config, "x"
        heads, width = config["decoder_attention_heads"], config["d_model"]
        inputs: dict[str, list[int | str]] = {x: ["rows", 1, width]}
        outputs, followed = {}, []
        for index in range(config["decoder_layers"]):
            name, keys, values = f"decoder.layers.{index}", 2 * index, 2 * index + 1
            for kind, length in (("past", "tokens"), ("heard", "steps")):
                inputs |= {f"{kind}{at}": ["rows", heads, length, width // heads] for at in (keys, values)}

            packed = self.linear(
                self.norm(x, f"{name}.self_attn_layer_norm"), *(f"{name}.self_attn.{p}_proj" for p in "qkv")
            )
            query, key, value = (
                self.node("Slice", packed, *np.array([[at], [at + width], [2]])) for at in range(0, 3 * width, width)
            )
            for at, new in ((keys, key), (values, value)):
                outputs[f"present{at}"] = self.node("Concat", f"past{at}", self._by_head(new), axis=2)
            attended, _ = self._attend(query, outputs[f"present{keys}"], outputs[f"present{values}"])
            x = self.node("Add", x, self.linear(attended, f"{name}.self_attn.out_proj"))

            query = self.linear(self.norm(x, f"{name}.encoder_attn_layer_norm"), f"{name}.encoder_attn.q_proj")
            attended, shares = self._attend(query, f"heard{keys}", f"heard{values}")
            if own := [head for layer, head in self.weights.alignment_heads() if layer == index]:
                followed.append(self.node("Gather", shares, np.array(own), axis=1))
            x = self.feed_forward(self.node("Add", x, self.linear(attended, f"{name}.encoder_attn.out_proj")), name)
        table = self.weights["proj_out.weight" if "proj_out.weight" in self.weights else "decoder.embed_tokens.weight"]
        logits = self.project(self.norm(x, "decoder.layer_norm"), table, np.zeros(len(table), np.float32))
        first = {"log_probs": self.node("LogSoftmax", logits), "attention": self.node("Concat", *followed, axis=1)}
        return self.model(inputs, first | outputs)

    def _by_head(self, x: str) -> str:
        return self.node("Reshape", x, np.array([0, self.weights.config["decoder_attention_heads"], 1, -1]))

    def _attend(self, query: str, keys: str, values: str) -> tuple[str, str]:
        alpha = (self.weights.config["decoder_attention_heads"] / self.weights.config["d_model"]) ** 0.5
        scaled = self._by_head(self.node("Mul", query, np.float32(alpha)))  # the product's own alpha is much slower
        scores = self.node("FusedMatMul", scaled, keys, domain=FUSED, transB=1)
        shares = self.node("Softmax", scores)
        return self.node("Reshape", self.node("MatMul", shares, values), np.array([0, 1, -1])), shares


def write_decoder(weights: Checkpoint, folder: Path) -> None:
    config, tokens = weights.config, weights.vocabulary()
    memory = EncoderGraph(weights)
    layers = (
        f"decoder.layers.{at}.encoder_attn.{part}_proj" for at in range(config["decoder_layers"]) for part in "kv"
    )
    heard = memory.linear("encoded", *layers)
    (folder / engine_files.MEMORY).write_bytes(memory.serialise("encoded", [1, "steps", config["d_model"]], heard))
    (folder / engine_files.STEP).write_bytes(_StepGraph(weights).step())
    tables = [weights[f"decoder.embed_{name}.weight"] for name in ("tokens", "positions")]
    np.save(folder / engine_files.EMBEDDINGS, np.concatenate(tables).astype(np.float16))
    languages = tokens[tokens.index("<|startoftranscript|>") + 1 : tokens.index("<|translate|>")]
    facts = {
        "tokens": tokens,
        "languages": [token[2:-2] for token in languages] if config["vocab_size"] >= 51865 else [],
        "suppressed": weights.generation.get("suppress_tokens") or [],
        "steps": 2 * config["max_source_positions"],
        "tags": config.get("tags") or [],
    }
    (folder / engine_files.FACTS).write_text(json.dumps(facts), "utf-8")
