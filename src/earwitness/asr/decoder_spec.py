"""Whisper's decoder as an int8 CTranslate2 model."""

from pathlib import Path
from typing import Any

from ctranslate2.specs import WhisperSpec

from earwitness.asr.checkpoint import Checkpoint


def write_decoder(weights: Checkpoint, folder: Path) -> None:
    config = weights.config
    # The encoder runs elsewhere, but CTranslate2 loads no model without at least one layer of it.
    spec = WhisperSpec(
        1, config["encoder_attention_heads"], config["decoder_layers"], config["decoder_attention_heads"]
    )

    def linear(target: Any, *names: str) -> None:
        target.weight, target.bias = weights.linear(*names)

    def norm(target: Any, name: str) -> None:
        target.layer_norm.gamma, target.layer_norm.beta = weights.linear(name)

    def attention(target: Any, name: str, *groups: str) -> None:
        norm(target, f"{name}_layer_norm")
        for projection, group in zip(target.linear, groups, strict=True):
            linear(projection, *(f"{name}.{part}_proj" for part in group.split()))

    def block(target: Any, name: str) -> None:
        attention(target.self_attention, f"{name}.self_attn", "q k v", "out")
        norm(target.ffn, f"{name}.final_layer_norm")
        linear(target.ffn.linear_0, f"{name}.fc1")
        linear(target.ffn.linear_1, f"{name}.fc2")

    linear(spec.encoder.conv1, "encoder.conv1")
    linear(spec.encoder.conv2, "encoder.conv2")
    for side in ("encoder", "decoder"):
        getattr(spec, side).position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
        norm(getattr(spec, side), f"{side}.layer_norm")
    untied = "proj_out.weight" in weights
    spec.decoder.embeddings.weight = embeddings = weights["decoder.embed_tokens.weight"]
    spec.decoder.projection.weight = weights["proj_out.weight"] if untied else embeddings
    block(spec.encoder.layer[0], "encoder.layers.0")
    for index, layer in enumerate(spec.decoder.layer):
        block(layer, f"decoder.layers.{index}")
        attention(layer.attention, f"decoder.layers.{index}.encoder_attn", "q", "k v", "out")

    tokens = weights.vocabulary()
    spec.register_vocabulary(tokens)
    start = tokens.index("<|startoftranscript|>")
    spec.config.lang_ids = list(range(start + 1, tokens.index("<|translate|>")))
    spec.config.suppress_ids = sorted({*(weights.generation.get("suppress_tokens") or []), start})
    spec.config.suppress_ids_begin = weights.generation.get("begin_suppress_tokens") or []
    spec.config.alignment_heads = weights.alignment_heads()
    english_only = config["vocab_size"] < 51865
    spec.config.add_attribute("languages", [] if english_only else [tokens[i][2:-2] for i in spec.config.lang_ids])
    spec.config.add_attribute("steps", 2 * config["max_source_positions"])
    spec.config.add_attribute("tags", config.get("tags") or [])
    spec.validate()
    spec.optimize("int8")
    spec.save(str(folder))
