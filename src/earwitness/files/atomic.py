"""Writing a file whole or not at all, without losing what was there."""

import filecmp
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

# Our files get a modification time with this fraction of a second. Any editor's save takes that mark away.
_MARK_NS = 314_159_000

log = logging.getLogger(__name__)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` on success. Someone's own or corrected file there is kept as `.bak`."""
    if path.exists() and not path.is_file():
        raise FileExistsError(f"{path} exists and is not a file")
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{os.urandom(8).hex()}{path.suffix}")
    try:
        yield scratch
        made = scratch.stat()
        os.utime(scratch, ns=(made.st_atime_ns, made.st_mtime_ns // 10**9 * 10**9 + _MARK_NS))
        if path.exists() and path.stat().st_mtime_ns % 10**9 != _MARK_NS:
            if filecmp.cmp(path, scratch, shallow=False):
                return
            names = (Path(f"{path}{f'.{number}' if number else ''}.bak") for number in count())
            kept = path.rename(next(name for name in names if not os.path.lexists(name)))
            log.warning("%s was written or changed by another program: it is now %s", path, kept.name)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, "utf-8", "backslashreplace", newline="\n")  # a file's name may not be Unicode


def identity(path: str | os.PathLike[str]) -> object:
    """Equal for all the names of one file, links included."""
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
