"""Finding a model by folder or Hugging Face name."""

import logging
from collections.abc import Callable
from pathlib import Path

from earwitness.errors import ModelError

log = logging.getLogger(__name__)


class NotDownloadedError(ModelError):
    """The model is not cached, and the Hub did not supply it."""


def locate(name: str, patterns: list[str], complete: Callable[[Path], bool]) -> Path:
    """The folder `name`, else the cached snapshot of that repository, else a new download of `patterns`."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import errors, snapshot_download  # slow to import, and the embedded model needs none of it

    try:
        cached = Path(snapshot_download(name, allow_patterns=patterns, local_files_only=True))
        if complete(cached):
            return cached
    except errors.HFValidationError as error:
        raise ModelError(f"{name} is neither a folder nor a Hugging Face repository name") from error
    except OSError:
        pass
    log.info("fetching %s from Hugging Face", name)
    try:
        return Path(snapshot_download(name, allow_patterns=patterns))
    except Exception as error:  # each HTTP client, proxy and file system fails in its own way
        message = f"{name} is not a folder, is not cached and cannot be downloaded: check its name and the connection"
        raise NotDownloadedError(message) from error
