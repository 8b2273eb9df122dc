"""The Speech Event Detector's network as an ONNX graph, from its state dict."""

from collections.abc import Mapping

import numpy as np

from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.detect import features
from earwitness.runtime.graph import FUSED, Graph

BANDS, LAYERS, HEADS = 64, 6, 8
BLOCKS = ((48, (1, 1)), (48, (2, 1)), (96, (2, 1)), (96, (2, 2)), (192, (2, 2)))  # channels, (band, time) strides


def mel_filters() -> Floats:
    """(BINS, BANDS) triangles on the HTK scale, from 50 Hz up."""
    edges = 700 * np.expm1(np.linspace(np.log1p(50 / 700), np.log1p(SAMPLE_RATE / 2 / 700), BANDS + 2))
    hz = np.linspace(0, SAMPLE_RATE / 2, features.BINS)
    return np.stack([np.interp(hz, edges[i : i + 3], [0, 1, 0]) for i in range(BANDS)], axis=1).astype(np.float32)


def build(weights: Mapping[str, Floats], frames: int) -> bytes:
    """The graph maps `power` (4 * frames - 3, BINS) to probabilities, (1, frames, classes)."""
    graph = Graph()

    def both(name: str) -> tuple[Floats, Floats]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    mel = graph.node("Add", graph.node("MatMul", "power", mel_filters()), np.float32(1e-9))
    x = graph.node("Add", graph.node("Mul", graph.node("Log", mel), np.float32(0.5 / np.log(10))), np.float32(3))
    x = graph.node("Min", graph.node("Max", x, np.float32(-1)), np.float32(3))
    x = graph.node("Unsqueeze", graph.node("Transpose", x), np.array([0, 1]))
    for index, (_, stride) in enumerate(BLOCKS):
        for place, strides in ((0, stride), (3, (1, 1))):
            x = graph.node("Conv", x, *both(f"front.{index}.net.{place}"), pads=[1] * 4, strides=strides)
            norm = f"front.{index}.net.{place + 1}"
            statistics = weights[f"{norm}.running_mean"], weights[f"{norm}.running_var"]
            x = graph.node("Relu", graph.node("BatchNormalization", x, *both(norm), *statistics))
    x = graph.node("Transpose", graph.node("Reshape", x, np.array([1, -1, frames])), perm=[0, 2, 1])
    x = graph.node("Add", graph.affine(x, *both("proj")), weights["pe"][:frames])
    for name in (f"enc.layers.{index}" for index in range(LAYERS)):
        normed = graph.node("LayerNormalization", x, *both(f"{name}.norm1"))
        parts = (np.split(weights[f"{name}.self_attn.in_proj_{part}"], 3) for part in ("weight", "bias"))
        projections = [graph.affine(normed, *pair) for pair in zip(*parts, strict=True)]
        attended = graph.node("MultiHeadAttention", *projections, domain=FUSED, num_heads=HEADS)
        x = graph.node("Add", x, graph.affine(attended, *both(f"{name}.self_attn.out_proj")))
        wide = graph.affine(graph.node("LayerNormalization", x, *both(f"{name}.norm2")), *both(f"{name}.linear1"))
        x = graph.node("Add", x, graph.affine(graph.node("Gelu", wide), *both(f"{name}.linear2")))
    return graph.serialise(
        "power", [4 * frames - 3, features.BINS], graph.node("Sigmoid", graph.affine(x, *both("head")))
    )
