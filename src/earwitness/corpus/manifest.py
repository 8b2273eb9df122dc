"""The list of labelled clips that training reads: JSON Lines, one clip a line."""

import hashlib
import json
import math
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from earwitness.errors import EarwitnessError
from earwitness.files.json_lines import read_json_lines

Timed = tuple[str, float, float]

FORMAT_VERSION = 1
KINDS = ("event", "burst", "speech", "strong", "tagged", "other", "noise", "impulse")


@dataclass(frozen=True)
class Row:
    audio: str
    split: str
    kind: str
    duration: float = 0.0
    labels: list[str] = field(default_factory=list)
    reliable: bool = True
    events: list[Timed] = field(default_factory=list)
    complete_for: list[str] = field(default_factory=list)
    text: str = ""
    lang: str = ""
    group: str = ""
    source: str = ""
    licence: str = ""
    more: dict[str, Any] = field(default_factory=dict)  # any other keys, which are written back unchanged


_KEYS = {key.name for key in fields(Row)} - {"more"}


def read_manifest(path: Path) -> list[Row]:
    """The rows, with `audio` resolved against the manifest's folder."""
    return list(read_json_lines(path, lambda record: _row(record, path.parent)))


def timed(label: str, start: float | str, end: float | str) -> Timed:
    if not 0 <= float(start) <= float(end) < math.inf:
        raise ValueError(f"{label} from {start} to {end} is not a span of seconds")
    return label, float(start), float(end)


def group_draw(group: str) -> float:
    """A fixed number from 0 to 1, by which a speaker or recording is put in a split."""
    return int.from_bytes(hashlib.sha256(group.encode()).digest()[:4]) / 2**32


def audio_folder(manifest: Path) -> Path:
    """Where audio that is made for a manifest goes."""
    return manifest.with_name(f"{manifest.stem}-audio")


def check_new(path: Path) -> None:
    if path.exists():
        raise EarwitnessError(f"{path} exists: delete it, or choose another name")


def write_manifest(path: Path, rows: Iterable[Row]) -> int:
    """Write a new file, whole or not at all, and return the number of rows."""
    check_new(path)
    lines = []
    for row in rows:
        record = {"version": FORMAT_VERSION} | {
            k: v for k, v in asdict(row).items() if k in _KEYS and v not in ("", [])
        }
        record["audio"] = Path(os.path.relpath(os.path.realpath(row.audio), path.parent.resolve())).as_posix()
        lines.append(json.dumps(record | row.more, ensure_ascii=False) + "\n")
    if not lines:
        raise EarwitnessError("found no clips: check the path and the kind of source")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    partial.write_text("".join(lines), "utf-8")
    partial.replace(path)
    return len(lines)


def _row(record: dict[str, Any], folder: Path) -> Row:
    if record.pop("version", FORMAT_VERSION) > FORMAT_VERSION:
        raise ValueError("a newer format: upgrade earwitness to read it")
    known: dict[str, Any] = {key: value for key, value in record.items() if key in _KEYS and value is not None}
    known |= {
        "audio": str(folder / record["audio"]),
        "split": _keyword(record["split"]),
        "kind": _keyword(record["kind"]),
    }
    for key in ("labels", "complete_for", "events"):
        if not isinstance(known.setdefault(key, []), list):
            raise ValueError(f"{key} must be a list")
    known |= {key: list(map(_keyword, known[key])) for key in ("labels", "complete_for")}
    known["events"] = [timed(_keyword(label), start, end) for label, start, end in known["events"]]
    known["duration"] = timed("duration", 0, known.get("duration", 0))[2]
    if known["kind"] == "strong" and not known["labels"]:
        known["labels"] = sorted({label for label, _, _ in known["events"]})
    row = Row(**known, more={key: value for key, value in record.items() if key not in _KEYS})
    if row.kind not in KINDS:
        raise ValueError(f"kind {row.kind!r} is not one of {', '.join(KINDS)}")
    if not isinstance(row.reliable, bool):
        raise ValueError("reliable must be true or false")
    if row.kind == "event" and not row.labels:
        raise ValueError("an event needs a label")
    return row


def _keyword(text: str) -> str:
    return text.strip().lower()
