"""Building the engine's files from a checkpoint, once per model."""

import hashlib
import logging
import os
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from earwitness.errors import ModelError
from earwitness.files.atomic import atomic_folder
from earwitness.whisper import layout
from earwitness.whisper.models import FILE_PATTERNS, find_checkpoint

log = logging.getLogger(__name__)


def prepare(name: str) -> Path:
    """The cached folder of engine files for a model's full name."""
    source = find_checkpoint(name)
    cache = Path(os.environ.get("EARWITNESS_CACHE") or user_cache_path("earwitness"))
    folder = cache / f"whisper-{_fingerprint(source)}"
    if folder.is_dir():
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                _build(name, source, folder)
    except OSError as error:
        raise ModelError(f"cannot build {name} in {cache} ({error}); set EARWITNESS_CACHE to another folder") from error
    return folder


def _fingerprint(source: Path) -> str:
    files = sorted(path for pattern in FILE_PATTERNS for path in source.glob(pattern))
    stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(repr((layout.VERSION, stamps)).encode()).hexdigest()[:16]


def _build(name: str, source: Path, folder: Path) -> None:
    from earwitness.whisper.checkpoint import Checkpoint  # slow imports that only the first use needs
    from earwitness.whisper.decoder_graph import write_decoder
    from earwitness.whisper.encoder_graph import write_encoder

    weights = Checkpoint(source)
    log.info("building the int8 engine for %s (first use only)", name)
    with atomic_folder(folder) as scratch:
        weights.metadata().write(scratch)
        weights.text_tokenizer().save(str(scratch / layout.TOKENIZER), pretty=False)
        write_decoder(weights, scratch)
        write_encoder(weights, scratch / layout.ENCODER)
