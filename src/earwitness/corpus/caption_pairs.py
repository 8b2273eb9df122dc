"""Clips with their captions: JSON Lines, one pair a line."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from earwitness.corpus.manifest import audio_path, group_draw, split_name
from earwitness.corpus.utterances import lower_case_keys
from earwitness.files.json_lines import read_json_lines
from earwitness.files.schema import validate

VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class CaptionPair:
    audio: Path
    caption: str
    split: str


class _Line(msgspec.Struct):
    audio: str
    caption: str
    split: str | None = None
    group: str | int | float | None = None


def read_caption_pairs(path: Path) -> list[CaptionPair]:
    """Of the rows without a `split`, a tenth of the groups is `dev`."""
    return list(read_json_lines(path, lambda record: _pair(record, path.parent)))


def _pair(record: Any, folder: Path) -> CaptionPair:
    line = validate(lower_case_keys(record), _Line)
    audio = audio_path(line.audio, folder)
    if not line.caption.strip():
        raise ValueError("the caption is empty")
    if not audio.is_file():
        raise ValueError(f"no such file: {audio}")
    split = split_name(line.split or "")
    if not split:
        split = "dev" if group_draw(str(line.group or line.audio)) < VALIDATION_SHARE else "train"
    if split not in ("train", "dev", "test"):
        raise ValueError(f"split {split!r} is not train, dev or test")
    return CaptionPair(audio, line.caption.strip(), split)
