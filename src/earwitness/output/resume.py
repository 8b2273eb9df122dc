"""Going on with a file of results that an earlier run left unfinished."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from earwitness.core.records import Failure
from earwitness.errors import OptionError
from earwitness.files.text import place
from earwitness.formats.results import from_record
from earwitness.merge.result import Result


def unfinished(path: Path, partial: Path) -> Path:
    """The file that the latest run wrote to."""
    later = partial.exists() and (not path.exists() or partial.stat().st_mtime_ns >= path.stat().st_mtime_ns)
    return partial if later else path


def earlier_outcomes(path: Path, settings: dict[str, Any], detector: str) -> Iterator[Result | Failure]:
    """The whole records, without their words. After the last of them, a line that a kill tore is cut off."""
    whole, last = 0, b"\n"
    with path.open("rb") as lines, place(path):
        for number, line in enumerate(lines, 1):
            with place(f"line {number}"):
                try:
                    record = json.loads(line) if line.removeprefix(b"\xef\xbb\xbf").strip() else None
                except ValueError:
                    if lines.read().strip():
                        raise
                    break
                outcome = from_record(record, words=False) if record else None
            if isinstance(outcome, Result):
                _check_alike(path, outcome, settings, detector)
            whole, last = whole + len(line), line
            if outcome:
                yield outcome
    os.truncate(path, whole)
    if not last.endswith(b"\n"):
        with path.open("ab") as file:
            file.write(b"\n")


def _check_alike(path: Path, result: Result, settings: dict[str, Any], detector: str) -> None:
    if not isinstance(earlier := result.settings, dict):
        raise OptionError(f"{path} does not say with which settings it was made, so it cannot be resumed")
    before, now = earlier | {"detector": result.models.get("detector")}, settings | {"detector": detector}
    if before != now:
        changes = (
            f"{key} was {before.get(key, 'the default')} and is {now.get(key, 'the default')}"
            for key in sorted({*before, *now})
            if before.get(key) != now.get(key)
        )
        raise OptionError(
            f"{path} was made with other settings ({'; '.join(changes)}): repeat those, or choose another file"
        )
