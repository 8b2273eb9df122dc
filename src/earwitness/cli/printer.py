"""What a command shows of its results: records or text on stdout, and a progress bar."""

import logging
from dataclasses import replace
from typing import Self

from earwitness.cli.progress import ProgressBar
from earwitness.merge.result import Outcome, Result, json_line
from earwitness.output.options import Outputs

log = logging.getLogger(__name__)


class Printer:
    """`files` are the outputs that are left for the library to write. Lines of `several` recordings name theirs."""

    def __init__(self, outputs: Outputs, several: bool = False) -> None:
        self._records = str(outputs.json) == "-"
        self._text = not (outputs.json or outputs.table or outputs.writes_files)
        self._several = several
        self._bar = ProgressBar()
        self.files = replace(outputs, json=None) if self._records else outputs

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def progress(self, done: float, total: float) -> None:
        self._several = self._several or total > 1
        self._bar.update(done, total, f"{int(done)}/{total:.0f}" if total > 1 else "")

    def show(self, outcome: Outcome) -> None:
        text = ""
        if self._records:
            text = json_line(outcome)
        elif self._text and isinstance(outcome, Result):
            text = self._lines(outcome)
        if text:
            self._bar.print(text)

    def _lines(self, result: Result) -> str:
        lines = result.lines()
        if self._several:
            return "\n".join(f"{name_of(result)}\t{line}" for line in lines)
        if not any(lines):
            log.info("%s: nothing found", result.file)
        return "\n".join(lines)


def name_of(result: Result) -> str:
    """A part of a file is named as in a media fragment's address: `talk.wav#t=3,6.5`."""
    if result.offset is None:
        return str(result.file)
    return f"{result.file}#t={result.offset:.10g},{round(result.offset + result.duration, 3):.10g}"
