"""The list of labelled clips that training reads: JSON Lines, one clip a line."""

import json
from dataclasses import dataclass, field, fields
from pathlib import Path

from earwitness.errors import EarwitnessError

KINDS = ("event", "burst", "speech", "strong", "tagged", "other", "noise", "impulse")


@dataclass(frozen=True)
class Row:
    audio: str
    split: str
    kind: str
    labels: list[str] = field(default_factory=list)
    reliable: bool = True
    source: str = ""
    lang: str = ""
    events: list[tuple[str, float, float]] = field(default_factory=list)
    complete_for: list[str] = field(default_factory=list)


def read_manifest(path: Path) -> list[Row]:
    """The rows, with `audio` resolved against the manifest's folder."""
    names = {f.name for f in fields(Row)}
    rows = []
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except (OSError, ValueError) as error:
        raise EarwitnessError(f"{path}: {error}") from error
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = {key: value for key, value in json.loads(line).items() if key in names and value is not None}
            missing = [key for key in ("audio", "split", "kind") if key not in record]
            if missing:
                raise ValueError(f"no {missing[0]!r} field")
            record["audio"] = str(path.parent / record["audio"])
            row = Row(**record)
            if row.kind not in KINDS:
                raise ValueError(f"kind {row.kind!r} is not one of {', '.join(KINDS)}")
            if row.kind == "event" and not (row.labels and isinstance(row.labels, list)):
                raise ValueError("an event needs a list of labels")
        except (ValueError, TypeError, AttributeError) as error:
            raise EarwitnessError(f"{path}, line {number}: {error}") from error
        rows.append(row)
    return rows
