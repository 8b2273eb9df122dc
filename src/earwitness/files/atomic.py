"""Writing a file or a folder whole or not at all, without destroying what cannot be made again."""

import filecmp
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from earwitness.errors import OptionError

log = logging.getLogger(__name__)


@contextmanager
def atomic_file(path: Path, *, keep: bool = True) -> Iterator[Path]:
    """A scratch path that becomes `path` on success.

    A file that is there already is the same output again, and stays, or it is something else, and is kept as `.bak`.
    Only a run's own working state, such as a checkpoint or a cache, is written with `keep=False`.
    """
    if path.exists() and not path.is_file():
        raise FileExistsError(f"{path} exists and is not a file")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch_beside(path)
    try:
        yield scratch
        if keep:
            with sole_writer(path, wait=True):
                _put_in_place(scratch, path)
        else:
            scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A scratch folder that becomes `path` on success. `path` must be new or empty."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch_beside(path)
    scratch.mkdir()
    try:
        yield scratch
        if path.is_dir():
            path.rmdir()
        scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(path: Path, text: str, *, keep: bool = True) -> None:
    with atomic_file(path, keep=keep) as scratch:
        scratch.write_text(text, "utf-8", "backslashreplace", newline="\n")  # a file's name may not be Unicode


def back_up(path: Path) -> Path:
    """Move a file to the first free name of `NAME.bak`, `NAME.1.bak`, ..., unless one of them is a copy of it."""
    for number in count():
        backup = Path(f"{path}.{number}.bak" if number else f"{path}.bak")
        if not os.path.lexists(backup) or _same_content(path, backup):
            break
    return path.replace(backup)


@contextmanager
def sole_writer(path: Path, *, wait: bool = False) -> Iterator[None]:
    """Hold the right to write a file or a folder. Unless it is to `wait`, a second run is refused."""
    from filelock import FileLock, Timeout  # slow to import

    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(target.with_name(f".{target.name[:200]}.lock"), blocking=wait)
    try:
        lock.acquire()
    except Timeout:
        raise OptionError(f"another run is writing {path}") from None
    try:
        yield
    finally:
        with suppress(OSError):  # while it is still held, so that no other run has locked this name
            os.unlink(lock.lock_file)
        lock.release()


def identity(path: str | os.PathLike[str]) -> object:
    """Equal for all the names of one file, links included."""
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _put_in_place(scratch: Path, path: Path) -> None:
    if os.path.lexists(path):
        if _same_content(path, scratch):
            return
        log.warning("%s held something else, which is now in %s", path, back_up(path).name)
    scratch.replace(path)


def _same_content(one: Path, other: Path) -> bool:
    filecmp.clear_cache()  # it trusts sizes and times
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)


def _scratch_beside(path: Path) -> Path:
    return path.with_name(f".{os.urandom(8).hex()}{path.suffix}")
