"""The files that the Whisper engine runs, built once per model and cached."""

import hashlib
import logging
import os
import tempfile
from pathlib import Path
from typing import TypedDict

from filelock import FileLock
from platformdirs import user_cache_path

from earwitness.errors import ModelError
from earwitness.runtime.hub import NotDownloadedError, locate

ENCODER, MEMORY, STEP = "encoder.onnx", "memory.onnx", "step.onnx"
EMBEDDINGS, FACTS = "embeddings.npy", "facts.json"
STOCK = "openai/"
_LAYOUT = 5  # raise this when the built files change, so that older ones are not used
_PATTERNS = [
    "*config.json",
    "tokenizer.json",
    "vocab.json",
    "added_tokens.json",
    "model.safetensors",
    "model-*.safetensors",
]

log = logging.getLogger(__name__)


class Facts(TypedDict):
    tokens: list[str]
    languages: list[str]  # none if it knows only English
    suppressed: list[int]
    steps: int  # the longest input, in 10 ms
    tags: list[str]  # those that `train asr` taught it


def full_name(name: str) -> str:
    """`small` is short for `openai/whisper-small`, even beside an unrelated folder called small."""
    if "/" in name or os.sep in name or Path(name, "config.json").exists():
        return name
    return f"openai/whisper-{'large-v3-turbo' if name == 'turbo' else name.removeprefix('whisper-')}"


def find_checkpoint(name: str) -> Path:
    """The folder of a model's own files, downloaded if need be."""
    try:
        return locate(name, _PATTERNS, _complete)
    except NotDownloadedError as error:
        raise NotDownloadedError(
            f"{error}. With a connection, run `hf download {name} --include '*.json' --include 'model*.safetensors'`; "
            "or give a model folder to --asr-model or --captioner; or use `earwitness detect`, which needs no download"
        ) from error


def prepare(name: str) -> Path:
    """The folder of engine files for a model's full name."""
    source = find_checkpoint(name)
    files = sorted(path for pattern in _PATTERNS for path in source.glob(pattern))
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    cache = Path(os.environ.get("EARWITNESS_CACHE") or user_cache_path("earwitness"))
    folder = cache / f"whisper-{hashlib.sha256(repr((_LAYOUT, stamps)).encode()).hexdigest()[:16]}"
    if not folder.is_dir():
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if not folder.is_dir():
                    _build(name, source, folder)
        except OSError as error:
            raise ModelError(
                f"cannot build {name} in {cache} ({error}); set EARWITNESS_CACHE to another folder"
            ) from error
    return folder


def _complete(folder: Path) -> bool:
    shards = list(folder.glob("model-*-of-*.safetensors"))
    all_shards = bool(shards) and len(shards) == int(shards[0].stem.rpartition("-")[2])
    return (folder / "config.json").exists() and (all_shards or (folder / "model.safetensors").exists())


def _build(name: str, source: Path, folder: Path) -> None:
    from earwitness.whisper.checkpoint import Checkpoint  # slow imports that only the first use needs
    from earwitness.whisper.decoder_graph import write_decoder
    from earwitness.whisper.encoder_graph import write_encoder

    weights = Checkpoint(source)
    log.info("building the int8 engine for %s (first use only)", name)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        built = Path(scratch, "built")
        built.mkdir()
        write_decoder(weights, built)
        write_encoder(weights, built / ENCODER)
        built.rename(folder)
