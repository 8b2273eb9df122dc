"""Delimited text, as spreadsheets save and open it."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def split_row(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:  # a cell too long for any table
        return [line]
    return [cell.strip() for cell in cells]


def table_text(rows: Iterable[Sequence[object]], delimiter: str) -> str:
    """No cell can be taken for a formula. A path is guarded with `./`, which leaves it the same path."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(map(_guarded, row) for row in rows)
    return text.getvalue()


def _guarded(cell: object) -> object:
    if isinstance(cell, str | Path) and os.fspath(cell).startswith(_FORMULA_STARTS):
        return f"./{cell}" if isinstance(cell, Path) else f"'{cell}"
    return cell
