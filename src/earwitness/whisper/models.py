"""Whisper models by name, and where their own files are."""

import os
from pathlib import Path

from earwitness.runtime.hub import NotDownloadedError, locate

FILE_PATTERNS = [
    "*config.json",
    "tokenizer.json",
    "vocab.json",
    "merges.txt",
    "added_tokens.json",
    "model.safetensors",
    "model-*.safetensors",
]
_SIZES = {"large": "large-v3", "large-v1": "large", "turbo": "large-v3-turbo"}


def full_name(name: str) -> str:
    """`small` is short for `openai/whisper-small`, even beside an unrelated folder called small."""
    if "/" in name or os.sep in name or Path(name, "config.json").exists():
        return name
    size = name.removeprefix("whisper-")
    if size.startswith("distil-"):
        return f"distil-whisper/{size}"
    return f"openai/whisper-{_SIZES.get(size, size)}"


def is_stock(name: str) -> bool:
    """Whether a full name is that of one of OpenAI's own models, as against a fine-tune."""
    return name.startswith("openai/")


def keeps_language_in_place(name: str) -> bool:
    """Whether a phrase's own steps of the encoder's output are known to tell its language.

    Turbo gathers the language in a few steps elsewhere, and takes any other part for English.
    """
    return name in ("openai/whisper-tiny", "openai/whisper-base", "openai/whisper-small")


def translates(name: str) -> bool:
    """Asked to translate, these models write the language that they hear, or nonsense."""
    return not (name.endswith(("large-v3-turbo", ".en")) or name.startswith("distil-whisper/"))


def find_checkpoint(name: str) -> Path:
    """The folder of a model's own files, downloaded if need be."""
    try:
        return locate(name, FILE_PATTERNS, _complete)
    except NotDownloadedError as error:
        raise NotDownloadedError(
            f"{error}. With a connection, run `hf download {name} --include '*.json' --include 'model*.safetensors'`; "
            "or give a model folder to --asr-model or --captioner; or use `earwitness detect`, which needs no download"
        ) from error


def _complete(folder: Path) -> bool:
    if not (folder / "config.json").exists():
        return False
    if (folder / "model.safetensors").exists():
        return True
    shards = list(folder.glob("model-*-of-*.safetensors"))
    return bool(shards) and len(shards) == int(shards[0].stem.rpartition("-")[2])
