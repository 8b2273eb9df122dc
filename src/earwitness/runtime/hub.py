"""Finding a model by folder or Hugging Face name."""

import errno
import logging
from collections.abc import Callable
from pathlib import Path

from earwitness.errors import ModelError, error_line

log = logging.getLogger(__name__)


class NotDownloadedError(ModelError):
    """The model is not cached, and the Hub cannot be reached or is busy."""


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
        raise _explained(name, error) from error


def _explained(name: str, error: BaseException) -> ModelError:
    """The Hub's client wraps most failures in one that only says that nothing is cached."""
    from huggingface_hub import errors

    while isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__:
        error = error.__cause__
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if isinstance(error, errors.GatedRepoError):
        return ModelError(f"{name} is gated: accept its terms on its Hugging Face page, then run `hf auth login`")
    if status in (401, 404):
        return ModelError(
            f"{name} is not a folder, and Hugging Face has no such repository or it is private: "
            "check its name, or run `hf auth login`"
        )
    if status == 429:
        cause = "Hugging Face's rate limit is reached (429): try again later, or run `hf auth login` for a higher one"
    elif status:
        cause = f"Hugging Face answers with HTTP error {status}"
    elif isinstance(error, errors.OfflineModeIsEnabled):
        cause = "HF_HUB_OFFLINE is set"
    elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
        return ModelError(f"{name} cannot be saved in the cache: {error_line(error)}")
    else:
        cause = f"check the connection ({error_line(error)})"
    return NotDownloadedError(f"{name} is not a folder, is not cached and cannot be downloaded: {cause}")
