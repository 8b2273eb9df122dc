"""Audio files and what is said in them: from MNV-17's lists, our manifests or our results."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from earwitness.corpus.manifest import Timed, audio_path, split_name
from earwitness.errors import FormatError
from earwitness.files.json_lines import read_json_lines
from earwitness.files.schema import validate
from earwitness.files.text import printable

Times = tuple[tuple[float, float], ...]
Text = str | int | float | None  # a name or a transcript may be written as a number

_TURNS_SPEAKER = re.compile(r"(?m)^[^\[<:\n]+: ")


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
    fingerprint: str | None = None  # of a result's recording

    @property
    def path(self) -> Path:
        """MNV-17's paths begin with the data set's folder, wherever in or beside it the list lies."""
        beside = audio_path(self.audio, self.folder)
        if beside.is_file() or beside.parent.is_dir():  # a file of that name elsewhere would be a namesake
            return beside
        above = (audio_path(self.audio, folder) for folder in self.folder.absolute().parents[:2])
        return next(filter(Path.is_file, above), beside)

    def json_line(self) -> str:
        """In MNV-17's form."""
        return json.dumps({"audio": self.audio, "txt": self.text}, ensure_ascii=False)


class _Line(msgspec.Struct):
    """What is read of a line, in any of the three kinds of list."""

    audio: Text = None
    txt: Text | UnsetType = UNSET
    text: Text | UnsetType = UNSET
    split: Text = None
    lang: Text = None
    speaker: Text = None
    # Only a manifest has these.
    kind: Text = None
    group: Text = None
    events: Any = None  # a result's have another shape
    # Only a result has these.
    file: Text = None
    transcript: Text | UnsetType = UNSET
    language: Text = None
    words: list[dict[str, Any]] | None = None
    fingerprint: str | None = None
    error: Any = UNSET


def lower_case_keys(record: Any) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in validate(record, dict[str, Any]).items()}


def read_utterances(path: Path) -> list[Utterance]:
    """A manifest's clips without text, such as its sounds, are passed over."""
    lines = read_json_lines(path, lambda record: _utterance(record, path.parent))
    found = [utterance for utterance in lines if utterance]
    if not found:
        raise FormatError(f"{path} holds no transcripts")
    return found


def _utterance(record: Any, folder: Path) -> Utterance | None:
    keys = lower_case_keys(record)
    is_result = "file" in keys and "audio" not in keys
    if not is_result:  # another list's own `words` may have any shape
        keys.pop("words", None)
    line = validate(keys, _Line)
    if line.kind and not line.text:
        return None
    audio = printable(line.file if is_result else line.audio)
    if not audio:
        raise ValueError("no audio file is named")
    events: list[Timed] = []
    if line.kind and line.events:
        events = validate(line.events, list[Timed])
    return Utterance(
        audio,
        _text(line),
        folder,
        split=split_name(printable(line.split)),
        lang=printable(line.lang or line.language).strip(),
        speaker=printable(line.group or line.speaker).strip(),
        is_result=is_result,
        times=tuple(sorted((start, end) for _, start, end in events)),
        fingerprint=line.fingerprint if is_result else None,
    )


def _text(line: _Line) -> str | None:
    stated = [text for text in (line.txt, line.text, line.transcript) if text is not UNSET]
    if not stated:
        if line.error is UNSET:
            raise ValueError("no `txt`, `text` or `transcript` field")
        return None
    text = printable(stated[0])
    if any(word.get("speaker") for word in line.words or []):
        return _TURNS_SPEAKER.sub("", text)
    return text
