"""Scripts and their plans on disk."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from earwitness.corpus.utterances import Text, lower_case_keys
from earwitness.errors import FormatError
from earwitness.files.atomic import write_text
from earwitness.files.json_lines import json_objects
from earwitness.files.schema import check_version, other_keys, validate
from earwitness.files.text import one_line, open_text, place, read_text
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
    more: dict[str, Any] = field(default_factory=dict)  # any other keys, which are written back unchanged


class _Line(msgspec.Struct):
    version: int = FORMAT_VERSION
    id: int | None = None  # by default, the line's number
    tags: Any = None  # read only where there is no sentence to hold them
    position: Text = None
    theme: Text = None
    txt: Text = None
    text: Text = None


def write_entries(path: Path, entries: Iterable[Entry]) -> None:
    """In place of the file that is there. The caller is its sole writer, and has read or checked it."""
    lines = []
    for entry in entries:
        stated = {key: value for key, value in vars(entry).items() if key != "more" and value != ""}
        lines.append(json.dumps({"version": FORMAT_VERSION} | stated | entry.more, ensure_ascii=False) + "\n")
    write_text(path, "".join(lines), keep=False)


def read_entries(path: Path) -> list[Entry]:
    entries: dict[int, Entry] = {}
    with open_text(path) as lines, place(path):
        for number, record in json_objects(lines):
            with place(f"line {number}"):
                entry = _entry(lower_case_keys(record), number)
                if entry.id in entries:
                    raise ValueError(f"a second sentence with the id {entry.id}")
                entries[entry.id] = entry
    return list(entries.values())


def read_script(path: Path) -> list[tuple[int, str]]:
    """The numbered sentences of a text file with one to a line, or of JSON Lines with `txt`."""
    text = read_text(path)
    if path.suffix.lower() in (".json", ".jsonl") or text.lstrip().startswith("{"):
        sentences = [(entry.id, entry.txt) for entry in read_entries(path)]
    else:
        lines = [one_line(line) for line in text.split("\n") if line.strip()]
        sentences = list(enumerate(lines, 1))
    if not any(parse(sentence).words for _, sentence in sentences):
        raise FormatError(f"{path} holds no sentence: a plan must be filled first")
    return sentences


def as_tag_names(tags: Sequence[str]) -> list[str]:
    """As they would be read from a text. They may have their brackets."""
    text = "".join(f"[{tag.strip(' []')}]" for tag in tags)
    names = tag_names(unicodedata.normalize("NFKC", text))
    if len(names) != len(tags):
        raise ValueError(f"a tag is a name of letters, digits and underscores, got {', '.join(tags)}")
    return names


def _entry(record: dict[str, Any], number: int) -> Entry:
    line = validate(record, _Line)
    check_version(line.version, FORMAT_VERSION)
    text = one_line(line.txt or line.text)
    if text:
        tags = tag_names(text)
    else:
        with place("tags"):
            tags = as_tag_names(validate(line.tags, list[str]))
    position = one_line(line.position).lower()
    if position not in ("", *POSITIONS):
        raise ValueError(f"position must be one of {', '.join(POSITIONS)}")
    entry_id = number if line.id is None else line.id
    return Entry(entry_id, tags, position, one_line(line.theme), text, other_keys(record, _Line))
