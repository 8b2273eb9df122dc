"""The file of records that `--json` writes. It has one writer, and loses no record that it held."""

import hashlib
import json
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TextIO

from earwitness.core.records import RESULT_VERSION, is_record
from earwitness.errors import FormatError, OptionError
from earwitness.files.atomic import back_up, sole_writer
from earwitness.files.json_lines import read_json_lines
from earwitness.files.media import is_media
from earwitness.merge.result import Outcome, Result, json_line

_BEGINNING = b'{"version": %d, "file": ' % RESULT_VERSION

log = logging.getLogger(__name__)


class ResultsFile:
    """New records go to `NAME.partial` while the file holds earlier ones, which only a finished run replaces."""

    def __init__(self, path: Path, *, resume: bool = False) -> None:
        if path.is_dir() or is_media(path):
            raise OptionError(f"records need a file name such as results.jsonl, got {path}")
        self._is_device = path.exists() and not path.is_file()
        if resume and self._is_device:
            raise OptionError(f"{path} is not a file, so it cannot be resumed")
        self._name, self._resume = path, resume
        self._path = path if self._is_device else path.resolve()
        self._partial = self._path.with_name(f"{self._path.name}.partial")
        self._working = self._path
        self._set_aside: Path | None = None  # what an interrupted run had left
        self._stream: TextIO | None = None
        self._stack = ExitStack()
        self._results = self._failures = 0

    def __enter__(self) -> Self:
        if self._is_device:
            return self
        with ExitStack() as stack:
            stack.enter_context(sole_writer(self._name))
            if self._path.is_file() and not _holds_records(self._path):
                raise OptionError(f"{self._name} exists and does not hold earwitness results: choose another name")
            if self._resume:
                in_partial = self._partial.is_file() and _holds_records(self._partial)
            else:
                in_partial = self._path.is_file() and self._path.stat().st_size > 0
            self._working = self._partial if in_partial else self._path
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def earlier_records(self) -> Iterator[tuple[int, Any]]:
        """The whole records of the run that is resumed, with their lines. A last line that a kill tore is cut off."""
        if not self._working.exists():
            return
        whole, line = 0, b"\n"
        with self._working.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                if line.removeprefix(b"\xef\xbb\xbf").strip():
                    try:
                        record = json.loads(line)
                    except ValueError as error:
                        if not line.endswith(b"\n"):
                            break
                        raise FormatError(f"{self._working}, line {number}: not a record: mend or delete it") from error
                    self._count("error" not in record if isinstance(record, dict) else False)
                    yield number, record
                whole += len(line)
        if whole < self._working.stat().st_size:
            os.truncate(self._working, whole)
        elif not line.endswith(b"\n"):
            self._open().write("\n")

    def add(self, outcome: Outcome) -> None:
        self._count(isinstance(outcome, Result))
        print(json_line(outcome), file=self._open(), flush=True)

    def finish(self) -> None:
        self._open().close()
        if self._working == self._partial and self._path.exists():
            if self._failures and not self._results and _irreplaceable(self._path):
                self._partial.unlink()
                log.warning("no input gave a result, so %s is as it was", self._name)
                return
            if not _irreplaceable(self._path) <= _irreplaceable(self._partial):
                log.warning("%s held other results, which are now in %s", self._name, back_up(self._path).name)
        if self._working == self._partial:
            self._partial.replace(self._path)
        if self._set_aside and _irreplaceable(self._set_aside) <= _irreplaceable(self._path):
            self._set_aside.unlink()
        elif self._set_aside:
            log.warning("the records of an interrupted run are now in %s", self._set_aside.name)
        log.info("wrote %d record(s) to %s", self._results + self._failures, self._name)

    def _count(self, is_result: bool) -> None:
        if is_result:
            self._results += 1
        else:
            self._failures += 1

    def _open(self) -> TextIO:
        """Not before there is something to write, so that a run which cannot start leaves all as it was."""
        if self._stream is None:
            if not (self._resume or self._is_device) and self._partial.exists():
                self._set_aside = back_up(self._partial)
            self._stream = self._stack.enter_context(self._working.open("a", encoding="utf-8", newline="\n"))
        return self._stream


def _holds_records(path: Path) -> bool:
    """Whether the file is empty, or begins with a record: a whole one, or one that a kill tore."""
    try:
        return next(read_json_lines(path, is_record), True)
    except FormatError:
        with path.open("rb") as file:
            return _BEGINNING.startswith(file.read(len(_BEGINNING)))


def _irreplaceable(path: Path) -> set[bytes]:
    """A hash of each line, but for errors as we wrote them and for a torn last line."""
    hashes = set()
    with path.open("rb") as lines:
        for line in lines:
            if line.strip() and not _is_worthless(line):
                hashes.add(hashlib.blake2b(line.strip(), digest_size=16).digest())
    return hashes


def _is_worthless(line: bytes) -> bool:
    if line.endswith(b"\n") and b'"error": ' not in line:
        return False
    try:
        record = json.loads(line)
    except ValueError:
        return not line.endswith(b"\n") and _BEGINNING.startswith(line[: len(_BEGINNING)])
    return isinstance(record, dict) and record.keys() == {"version", "file", "error"}
