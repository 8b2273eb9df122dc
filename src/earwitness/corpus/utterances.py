"""Audio files and what is said in them: from MNV-17's lists, our manifests or our results."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from earwitness.errors import FormatError
from earwitness.files.json_lines import json_objects
from earwitness.files.text import place, printable, read_text

Times = tuple[tuple[float, float], ...]

_SPLITS = {"val": "dev", "valid": "dev", "validation": "dev"}


@dataclass(frozen=True)
class Utterance:
    audio: str  # as the list names it
    text: str | None  # None where the recogniser failed
    folder: Path = Path()
    split: str = ""
    lang: str = ""
    speaker: str = ""
    is_result: bool = False
    times: Times = ()  # of a manifest's events

    @property
    def path(self) -> Path:
        """MNV-17's paths begin with the data set's folder, wherever in or beside it the list lies."""
        name = self.audio.replace("\\", "/")
        places = (folder / name for folder in (self.folder, *self.folder.absolute().parents[:2]))
        return next(filter(Path.is_file, places), self.folder / name)

    def json_line(self) -> str:
        """In MNV-17's form."""
        return json.dumps({"audio": self.audio, "txt": self.text}, ensure_ascii=False)


def split_name(name: str) -> str:
    return _SPLITS.get(name.strip().lower(), name.strip().lower())


def read_utterances(path: Path) -> list[Utterance]:
    """A manifest's clips without text, such as its sounds, are passed over."""
    found = []
    with place(path):
        for number, record in json_objects(read_text(path).split("\n")):
            with place(f"line {number}"):
                record = {key.strip().lower(): value for key, value in record.items()}
                if "kind" not in record or record.get("text"):
                    found.append(_utterance(record, path.parent))
    if not found:
        raise FormatError(f"{path} holds no transcripts")
    return found


def _utterance(record: dict[str, Any], folder: Path) -> Utterance:
    is_result = "file" in record and "audio" not in record
    audio = printable(record["file" if is_result else "audio"])
    key = next((key for key in ("txt", "text", "transcript") if key in record), None)
    if not audio or not (key or "error" in record):
        raise ValueError("no `txt`, `text` or `transcript` field" if audio else "no audio file is named")
    text = printable(record[key]) if key else None
    if text and is_result and any(word.get("speaker") for word in record.get("words") or []):
        text = re.sub(r"(?m)^[^\[<:\n]+: ", "", text)  # each turn's speaker
    split, lang, speaker = (
        printable(record.get(name) or record.get(other)).strip()
        for name, other in (("split", ""), ("lang", "language"), ("group", "speaker"))
    )
    times = sorted((float(start), float(end)) for _, start, end in ("kind" in record and record.get("events")) or ())
    return Utterance(audio, text, folder, split_name(split), lang, speaker, is_result, tuple(times))
