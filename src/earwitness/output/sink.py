"""Where a command's results go: stdout, a file of records, a table, or a file for each format."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from earwitness.cli.groups import Output
from earwitness.cli.options import split_list
from earwitness.cli.progress import ProgressBar
from earwitness.core.records import Failure
from earwitness.errors import EarwitnessError, OptionError
from earwitness.files.atomic import identity, write_text
from earwitness.files.media import is_media
from earwitness.files.output_names import mirror
from earwitness.formats.totals import Totals
from earwitness.merge.result import Result, json_line

log = logging.getLogger(__name__)


class Sink:
    """Checks the outputs when it is made, before any work is done.

    `files` are the recordings, `named` is how the user gave them, and `others` are further inputs.
    """

    def __init__(
        self, output: Output, files: list[str], named: list[str], others: Iterable[Path] = (), *, resume: bool = False
    ) -> None:
        self._output, self._count = output, 0
        self._several = len(files) > 1 or (
            bool(named) and set(files) != set(named)
        )  # so that text needs its file's name
        self._path = None if output.json is None or str(output.json) == "-" else output.json
        self._totals = Totals() if output.table else None
        self._resumed: Path | None = None
        if resume and (self._path is None or (self._path.exists() and not self._path.is_file())):
            raise OptionError("--resume needs --json with the name of a file")
        others, single = list(others), [path for path in (self._path, output.table) if path]
        inputs = {identity(path) for path in others} if single else set()
        if replaced := [path for path in single if identity(path) in inputs]:
            raise OptionError(f"writing {replaced[0]} would replace an input: choose another name")
        if self._path:
            _check_replaceable(self._path)
        if output.table and (output.table.suffix.lower() not in (".csv", ".tsv") or output.table == self._path):
            raise OptionError(f"--table needs a .csv or .tsv file of its own, got {output.table}")
        self._exporter = None
        if output.format or output.out_dir:
            from earwitness.output.subtitles.preset import load_preset
            from earwitness.output.writers import Exporter, Style, check_formats

            formats = check_formats(split_list(output.format) or ["txt"])
            style = Style(load_preset(output.preset), output.sounds_only, output.reflow)
            kept: list[str | Path] = [*files, *others, *single]
            self._exporter = Exporter(output.out_dir or Path(), formats, style, mirror(files, named), kept)

    @contextmanager
    def resumed(self, settings: dict[str, Any], detector: str) -> Iterator[Iterator[Result | Failure]]:
        """Gives what an earlier run wrote, after which `take` goes on. No other run may resume it meanwhile."""
        from filelock import FileLock, Timeout

        from earwitness.output.resume import earlier_outcomes, unfinished

        def counted(path: Path) -> Iterator[Result | Failure]:
            for outcome in earlier_outcomes(path, settings, detector) if path.exists() else ():
                self._count += 1
                if self._totals:
                    self._totals.add(outcome)
                yield outcome

        path = Path(str(self._path)).resolve()
        lock = FileLock(path.with_name(f".{path.name}.lock"), blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise OptionError(f"another run is writing {self._path}") from None
        try:
            self._resumed = unfinished(path, _partial(path))
            yield counted(self._resumed)
        finally:
            lock.release()
            with suppress(OSError):
                os.unlink(lock.lock_file)

    def take(self, outcomes: Iterable[tuple[Result | Failure, Path | None]], bar: ProgressBar) -> int:
        """Write each outcome, which comes with its audio file. Gives the number that could not be written."""
        unwritten = 0
        with self._stream() as stream:
            for outcome, audio in outcomes:
                self._count += 1
                if self._totals:
                    self._totals.add(outcome)
                try:
                    if self._exporter and isinstance(outcome, Result):
                        self._exporter.write(outcome, audio)
                except (EarwitnessError, OSError) as error:
                    unwritten += 1
                    log.error("%s: %s", outcome.file, error)
                if text := self._text(outcome):  # last, since a record tells --resume that all of this is done
                    with bar.paused(stream.isatty()):
                        print(text, file=stream, flush=True)
                bar.finished(outcome.file)
        if self._path:
            log.info("wrote %d record(s) to %s", self._count, self._path)
        if self._totals and (table := self._output.table):
            write_text(table, self._totals.text("," if table.suffix.lower() == ".csv" else "\t"))
            log.info("wrote %d row(s) to %s", self._count, table)
        if self._exporter:
            log.info("wrote %d file(s) to %s", self._exporter.written, self._output.out_dir or "the current folder")
        return unwritten

    def _text(self, outcome: Result | Failure) -> str:
        if self._output.json:
            return json_line(outcome)
        if isinstance(outcome, Failure) or self._exporter or self._output.table:
            return ""
        lines = outcome.lines()
        if not (self._several or any(lines)):
            log.info("%s: nothing found", outcome.file)
        return "\n".join(f"{outcome.file}\t{line}" if self._several else line for line in lines)

    @contextmanager
    def _stream(self) -> Iterator[TextIO]:
        """Earlier results are replaced only by a finished run. An interrupted one stays beside them."""
        if self._path is None:
            yield sys.stdout
            return
        path = self._path.resolve() if self._path.is_file() or self._resumed else self._path
        path.parent.mkdir(parents=True, exist_ok=True)
        working = self._resumed or (_partial(path) if path.is_file() and path.stat().st_size else path)
        with working.open("a" if self._resumed else "w", encoding="utf-8", newline="\n") as file:
            yield file
        if working.name != path.name:
            working.replace(path)


def _partial(path: Path) -> Path:
    return path.with_name(path.name + ".partial")


def _check_replaceable(path: Path) -> None:
    """`--json *.wav`, with the output's name forgotten, must not destroy a recording."""
    if path.is_dir() or is_media(path):
        raise OptionError(f"--json needs a file name such as results.jsonl, got {path}")
    if path.is_file():
        with path.open("rb") as file:
            beginning = file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
        if beginning and not b'{"version"'.startswith(beginning[:10]):
            raise OptionError(
                f"{path} exists and does not hold earwitness results: delete it, or give --json another name"
            )
