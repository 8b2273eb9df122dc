"""Running a batch for the command line: results to stdout or a file, messages to stderr."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from earwitness import batch
from earwitness.audio.container import is_readable
from earwitness.cli.progress import ProgressBar
from earwitness.errors import OptionError
from earwitness.inputs import find_inputs, is_media
from earwitness.records import Failure, Result

log = logging.getLogger(__name__)


class Report:
    """Checks inputs and output when it is made, before any model is loaded."""

    def __init__(self, names: list[str], json_path: Path | None) -> None:
        self._inputs = find_inputs(names)
        self._named = self._inputs != names[:1]  # with a folder or a glob, even one result needs its file's name
        self._json = json_path is not None
        self._path = None if json_path is None or str(json_path) == "-" else json_path
        if self._path:
            _check_replaceable(self._path)

    def any_readable(self, track: int | None) -> bool:
        return any(is_readable(item, track) for item in self._inputs if isinstance(item, str))

    def run(self, job: batch.Job, track: int | None, side_by_side: int = 1) -> int:
        """The exit status: 1 if any input failed."""
        failures = 0
        with self._output() as output, ProgressBar(len(self._inputs)) as bar:
            for outcome in batch.run(job, self._inputs, track=track, side_by_side=side_by_side, progress=bar.reading):
                if isinstance(outcome, Failure):
                    failures += 1
                    log.error("%s: %s", outcome.file, outcome.error)
                if text := self._render(outcome):
                    with bar.paused(output.isatty()):
                        print(text, file=output, flush=True)
                bar.finished(outcome.file)
        if self._path:
            log.info("wrote %d record(s) to %s", len(self._inputs), self._path)
        return int(failures > 0)

    def _render(self, outcome: Result | Failure) -> str:
        if self._json:
            # A file name that is not valid Unicode survives as escapes.
            return json.dumps(outcome.to_dict(), ensure_ascii=False).encode("utf-8", "backslashreplace").decode()
        if isinstance(outcome, Failure):
            return ""
        if outcome.words is None:
            lines = [f"{e['start']:.2f}\t{e['end']:.2f}\t{e['label']}\t{e['prob']:.2f}" for e in outcome.events]
        else:
            lines = [outcome.transcript]
        if not (self._named or any(lines)):
            log.info("%s: nothing found", outcome.file)
        return "\n".join(f"{outcome.file}\t{line}" if self._named else line for line in lines)

    @contextmanager
    def _output(self) -> Iterator[TextIO]:
        """Earlier results are replaced only by a finished run. An interrupted one stays beside them."""
        if self._path is None:
            yield sys.stdout
            return
        path = self._path.resolve() if self._path.is_file() else self._path
        path.parent.mkdir(parents=True, exist_ok=True)
        working = path.with_name(path.name + ".partial") if path.is_file() and path.stat().st_size else path
        with working.open("w", encoding="utf-8", newline="\n") as file:
            yield file
        if working != path:
            working.replace(path)


def _check_replaceable(path: Path) -> None:
    """`--json *.wav`, with the output's name forgotten, must not destroy a recording."""
    if path.is_dir() or is_media(path):
        raise OptionError(f"--json needs a file name such as results.jsonl, got {path}")
    if path.is_file():
        with path.open("rb") as file:
            beginning = file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
        if beginning and not beginning.startswith(b'{"version"'):
            raise OptionError(
                f"{path} exists and does not hold earwitness results: delete it, or give --json another name"
            )
