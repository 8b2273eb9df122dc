"""A Whisper model in the transformers layout, read without PyTorch."""

import json
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
import numpy as np
from safetensors import SafetensorError, safe_open
from tokenizers import Tokenizer
from tokenizers.models import BPE
from tokenizers.pre_tokenizers import ByteLevel

from earwitness.core.records import Floats
from earwitness.errors import ModelError
from earwitness.runtime.hub import locate
from earwitness.whisper.layout import EngineMetadata

# Fine-tunes are often saved without a tokenizer. The vocabulary's size tells whose they use.
_ORIGINALS = {51864: "openai/whisper-tiny.en", 51865: "openai/whisper-tiny", 51866: "openai/whisper-large-v3"}
_MULTILINGUAL_SIZE = 51865


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config = _read_json(folder / "config.json")
        if self.config.get("model_type") != "whisper":
            raise ModelError(f"{folder} is not a Whisper model: it needs a config.json with model_type 'whisper'")
        self.generation = self.config | _read_json(folder / "generation_config.json")
        try:
            files = [safe_open(path, "np") for path in weight_files(folder)]
        except SafetensorError as error:
            raise ModelError(f"{folder}: the weights are damaged: {error}") from error
        if not files:
            raise ModelError(
                f"{folder} has no model.safetensors. Pickled weights are never loaded: "
                "save the model again with transformers' save_pretrained"
            )
        self._tensors = {key.removeprefix("model."): (file, key) for file in files for key in file.keys()}  # noqa: SIM118

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def __getitem__(self, name: str) -> Floats:
        if name not in self:
            raise ModelError(f"{self.folder}: the weights lack {name}")
        file, key = self._tensors[name]
        return np.asarray(file.get_tensor(key), np.float32)

    def linear(self, *names: str) -> tuple[Floats, Floats]:
        """The weight and bias of these layers, stacked into one. Whisper's key projections have no bias."""
        weights = [self[f"{name}.weight"] for name in names]
        biases = [
            self[f"{name}.bias"] if f"{name}.bias" in self else np.zeros(len(weight), np.float32)
            for name, weight in zip(names, weights, strict=True)
        ]
        return np.concatenate(weights), np.concatenate(biases)

    def metadata(self) -> EngineMetadata:
        tokens = self.vocabulary()
        languages = []
        if self.config["vocab_size"] >= _MULTILINGUAL_SIZE:
            first = tokens.index("<|startoftranscript|>") + 1
            languages = [token.strip("<|>") for token in tokens[first : tokens.index("<|translate|>")]]
        return EngineMetadata(
            tokens=tokens,
            languages=languages,
            language=self._own_language(tokens, languages),
            suppressed=self.generation.get("suppress_tokens") or [],
            steps=2 * self.config["max_source_positions"],
            tags=self.config.get("tags") or [],
        )

    def vocabulary(self) -> list[str]:
        """Every token, in the order of its id."""
        ids = _token_ids(self._tokenizer_folder)
        if "<|notimestamps|>" not in ids:
            raise ModelError(
                f"{self.folder} has no Whisper tokenizer (tokenizer.json, or vocab.json and added_tokens.json)"
            )
        tokens = {index: token for token, index in ids.items()}
        first_time = ids["<|notimestamps|>"] + 1
        size = self.config["vocab_size"]
        return [tokens.get(index, f"<|{(index - first_time) * 0.02:.2f}|>") for index in range(size)]

    def text_tokenizer(self) -> Tokenizer:
        """The model's byte-pair encoding without its special tokens, so that a user's text stays text."""
        folder = self._tokenizer_folder
        if (folder / "tokenizer.json").exists():
            model = Tokenizer.from_file(str(folder / "tokenizer.json")).model
        elif (folder / "merges.txt").exists():
            model = BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt"))
        else:
            model = BPE(_read_json(folder / "vocab.json"), [])
        tokenizer = Tokenizer(model)
        tokenizer.pre_tokenizer = ByteLevel(add_prefix_space=False)
        return tokenizer

    def alignment_heads(self) -> list[tuple[int, int]]:
        """The attention heads that follow the audio; if they are not named, all of the later layers'."""
        layers, heads = self.config["decoder_layers"], self.config["decoder_attention_heads"]
        named = [(layer, head) for layer, head in self.generation.get("alignment_heads") or []]
        if named and all(layer < layers and head < heads for layer, head in named):
            return named
        return list(product(range(layers // 2, layers), range(heads)))

    @cached_property
    def _tokenizer_folder(self) -> Path:
        size = self.config["vocab_size"]
        if size not in _ORIGINALS or _token_ids(self.folder):
            return self.folder
        return locate(_ORIGINALS[size], ["tokenizer.json"], lambda path: bool(_token_ids(path)))

    def _own_language(self, tokens: list[str], languages: list[str]) -> str | None:
        """Only generation_config.json counts: the config.json of OpenAI's multilingual models names English."""
        settings = _read_json(self.folder / "generation_config.json")
        if settings.get("language"):
            return str(settings["language"]).strip("<|>")
        for _, forced in settings.get("forced_decoder_ids") or []:
            if forced is not None and tokens[forced].strip("<|>") in languages:
                return str(tokens[forced].strip("<|>"))
        return None


def weight_files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("model.safetensors"), *folder.glob("model-*.safetensors")])


def _token_ids(folder: Path) -> dict[str, int]:
    tokenizer = _read_json(folder / "tokenizer.json")
    if tokenizer:
        return dict(tokenizer["model"]["vocab"]) | {
            added["content"]: added["id"] for added in tokenizer["added_tokens"]
        }
    return _read_json(folder / "vocab.json") | _read_json(folder / "added_tokens.json")


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise ModelError(f"{path} is not a JSON object: {error}") from error
