"""Scripts and their plans on disk."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earwitness.errors import FormatError
from earwitness.files.atomic import write_text
from earwitness.files.json_lines import json_objects
from earwitness.files.text import one_line, place, read_text
from earwitness.merge.tag_text import parse, tag_names

FORMAT_VERSION = 1
POSITIONS = ("beginning", "middle", "end")


@dataclass(frozen=True)
class Entry:
    """One sentence to be written. `position` is that of a single tag, and `txt` the sentence once it is written."""

    id: int
    tags: list[str]
    position: str = ""
    theme: str = ""
    txt: str = ""


def write_entries(path: Path, entries: Iterable[Entry]) -> None:
    records = ({key: value for key, value in vars(entry).items() if value != ""} for entry in entries)
    write_text(path, "".join(json.dumps({"version": FORMAT_VERSION} | r, ensure_ascii=False) + "\n" for r in records))


def read_entries(path: Path) -> list[Entry]:
    entries: dict[int, Entry] = {}
    with place(path):
        for number, record in json_objects(read_text(path).split("\n")):
            with place(f"line {number}"):
                entry = _entry({key.strip().lower(): value for key, value in record.items()}, number)
                if entries.setdefault(entry.id, entry) is not entry:
                    raise ValueError(f"a second sentence with the id {entry.id}")
    return list(entries.values())


def _entry(record: dict[str, Any], number: int) -> Entry:
    if int(record.get("version", FORMAT_VERSION)) > FORMAT_VERSION:
        raise ValueError("a newer format: upgrade earwitness to read it")
    text, position = one_line(record.get("txt") or record.get("text")), one_line(record.get("position")).lower()
    named = tag_names(text) if text else record["tags"]
    tags = tag_names("".join(f"[{name.strip(' []')}]" for name in named))
    if not isinstance(named, list) or len(tags) != len(named) or position not in ("", *POSITIONS):
        raise ValueError(f"tags must be a list of names, and position one of {', '.join(POSITIONS)}")
    return Entry(int(record.get("id", number)), tags, position, one_line(record.get("theme")), text)


def read_script(path: Path) -> list[tuple[int, str]]:
    """The numbered sentences of a text file with one to a line, or of JSON Lines with `txt`."""
    text = read_text(path)
    if text.lstrip().startswith("{"):
        lines = [(entry.id, entry.txt) for entry in read_entries(path)]
    else:
        lines = list(enumerate(map(one_line, filter(str.strip, text.split("\n"))), 1))
    if not any(parse(line).words for _, line in lines):
        raise FormatError(f"{path} holds no sentence: a plan must be filled first")
    return lines
