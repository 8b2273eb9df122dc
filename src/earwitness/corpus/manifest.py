"""The list of labelled clips that training reads: JSON Lines, one clip a line."""

import hashlib
import json
import math
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from earwitness.errors import EarwitnessError
from earwitness.files.atomic import sole_writer, write_text
from earwitness.files.json_lines import read_json_lines
from earwitness.files.schema import Seconds, check_version, validate

Timed = tuple[str, Seconds, Seconds]

FORMAT_VERSION = 1
KINDS = ("event", "burst", "speech", "strong", "tagged", "other", "noise", "impulse")

_SPLIT_ALIASES = {"val": "dev", "valid": "dev", "validation": "dev"}


@dataclass(frozen=True)
class Row:
    """One clip. Its fields are the format's schema."""

    audio: str
    split: str
    kind: str
    duration: Seconds = 0.0
    labels: list[str] = field(default_factory=list)
    reliable: bool = True
    events: list[Timed] = field(default_factory=list)
    unsure: list[Timed] = field(default_factory=list)  # sounds that may be in `speech`
    complete_for: list[str] = field(default_factory=list)
    text: str = ""
    lang: str = ""
    group: str = ""
    source: str = ""
    licence: str = ""
    more: dict[str, Any] = field(default_factory=dict)  # any other keys, which are written back unchanged

    def annotation(self) -> dict[str, Any]:
        """All that it says of its audio, wherever that lies."""
        return {key: value for key, value in vars(self).items() if key != "audio"}


_KEYS = [key.name for key in fields(Row) if key.name != "more"]
_MAY_BE_NUMBERS = ("text", "group", "source", "licence")


def read_manifest(path: Path) -> list[Row]:
    """The rows, with `audio` resolved against the manifest's folder."""
    return list(read_json_lines(path, lambda record: _row(record, path.parent)))


def read_manifests(paths: Iterable[Path]) -> list[Row]:
    return [row for path in paths for row in read_manifest(path)]


def write_manifest(path: Path, rows: Iterable[Row]) -> int:
    """Write a new file, whole or not at all, and return the number of rows.

    The name is checked and held before the first row is asked for, so a generator does no work in vain.
    """
    with sole_writer(path):
        check_new(path)
        lines = [json.dumps(_record(row, path.parent), ensure_ascii=False) + "\n" for row in rows]
        if not lines:
            raise EarwitnessError("found no clips: check the path and the kind of source")
        check_new(path)
        write_text(path, "".join(lines), keep=False)
    return len(lines)


def check_new(path: Path) -> None:
    if os.path.lexists(path):
        raise EarwitnessError(f"{path} exists: delete it, or choose another name")


def timed(label: str, start: float | str, end: float | str) -> Timed:
    if not 0 <= float(start) <= float(end) < math.inf:
        raise ValueError(f"{label} from {start} to {end} is not a span of seconds")
    return label, float(start), float(end)


def split_name(name: str) -> str:
    """`dev` for `Val`, say."""
    keyword = _keyword(name)
    return _SPLIT_ALIASES.get(keyword, keyword)


def group_draw(group: str) -> float:
    """A fixed number from 0 to 1, by which a speaker or recording is put in a split."""
    return int.from_bytes(hashlib.sha256(group.encode()).digest()[:4]) / 2**32


def audio_path(name: str, folder: Path) -> Path:
    """The file that a list in `folder` names. A list made on Windows has backslashes."""
    if "\\" in name and not (folder / name).exists():
        name = name.replace("\\", "/")
    return folder / name


def _row(record: Any, folder: Path) -> Row:
    known: dict[str, Any] = {}
    more = {}
    for key, value in validate(record, dict[str, Any]).items():
        name = _keyword(key)
        if name == "version":
            check_version(validate(value, int), FORMAT_VERSION)
        elif name not in _KEYS or (name != key and name in record):
            more[key] = value
        elif name in _MAY_BE_NUMBERS and isinstance(value, int | float):
            known[name] = str(value)
        elif value is not None:
            known[name] = value
    row = validate(known, Row)

    kind = _keyword(row.kind)
    labels = [_keyword(label) for label in row.labels]
    events = [timed(_keyword(label), start, end) for label, start, end in row.events]
    if kind not in KINDS:
        raise ValueError(f"kind {kind!r} is not one of {', '.join(KINDS)}")
    if kind == "event" and not labels:
        raise ValueError("an event needs a label")
    if kind == "strong" and not labels:
        labels = sorted({label for label, _, _ in events})
    return replace(
        row,
        audio=str(audio_path(row.audio, folder)),
        split=split_name(row.split),
        kind=kind,
        labels=labels,
        events=events,
        unsure=[timed(_keyword(label), start, end) for label, start, end in row.unsure],
        complete_for=[_keyword(label) for label in row.complete_for],
        more=more,
    )


def _record(row: Row, folder: Path) -> dict[str, Any]:
    stated = {key: value for key, value in asdict(row).items() if key in _KEYS and value not in ("", [])}
    return {"version": FORMAT_VERSION} | stated | {"audio": _relative(row.audio, folder)} | row.more


def _relative(audio: str, folder: Path) -> str:
    path = os.path.realpath(audio)
    try:
        return Path(os.path.relpath(path, folder.resolve())).as_posix()
    except ValueError:  # no relative path leads to another Windows drive
        return Path(path).as_posix()


def _keyword(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip().lower()
