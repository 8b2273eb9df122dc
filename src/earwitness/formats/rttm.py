"""NIST's RTTM: who speaks when, a turn on each line."""

import re
from collections import defaultdict
from pathlib import Path

from earwitness.core.records import SpeakerTurn
from earwitness.files.text import one_line, place, read_text, seconds
from earwitness.merge.result import Result
from earwitness.merge.speakers import speaker_turns

_NO_NAME = ("<na>", "waveform", "audio")  # what diarisers call a recording whose name they were not told
_SPEAKER_ROW = re.compile(r"\W*SPEAKER[\s,;]", re.IGNORECASE)


def write_rttm(result: Result) -> str:
    name = as_field(Path(result.file or "audio").stem)
    return "".join(
        f"SPEAKER {name} 1 {turn.start:.3f} {turn.end - turn.start:.3f} <NA> <NA> {as_field(turn.speaker)} <NA> <NA>\n"
        for turn in speaker_turns(result.words or [])
    )


def read_rttm(path: Path, encoding: str | None = None) -> dict[str, list[SpeakerTurn]]:
    """By the names of the recordings, or under "" where there is none. Rows of other types are passed over."""
    recordings: dict[str, list[SpeakerTurn]] = defaultdict(list)
    with place(path):
        for number, line in enumerate(read_text(path, encoding=encoding).split("\n"), 1):
            if line.lstrip().startswith((";;", "#")) or not _SPEAKER_ROW.match(line):
                continue
            fields = _fields(line)
            if not any(character.isdigit() for character in "".join(fields[2:5])):
                continue  # a title or a heading
            with place(f"line {number}"):
                turn = _turn(fields)
            recordings["" if fields[1].lower() in _NO_NAME else fields[1]].append(turn)
        if not recordings:
            raise ValueError("found no row such as: SPEAKER talk 1 0.50 2.25 <NA> <NA> Ann <NA> <NA>")
    return {name: sorted(turns, key=lambda turn: turn.start) for name, turns in recordings.items()}


def _fields(line: str) -> list[str]:
    delimiter = line.strip().lstrip('"')[len("SPEAKER") :].lstrip('"')[:1]
    fields = line.split(delimiter) if delimiter in ("\t", ",", ";") else line.split()
    return [field.strip().strip('"') for field in fields]


def _turn(fields: list[str]) -> SpeakerTurn:
    if len(fields) < 8 or not fields[2].strip("<>").isalnum():
        raise ValueError(
            f"expected SPEAKER, recording, channel, start, duration, <NA>, <NA> and a name: {fields!r:.80}"
        )
    name = one_line(" ".join(fields[7 : max(8, len(fields) - 2)]))
    if name.lower() in ("", "<na>"):
        raise ValueError("no speaker's name in the eighth field")
    start = seconds(fields[3])
    return SpeakerTurn(name, start, round(start + seconds(fields[4]), 6))


def as_field(text: str) -> str:
    """A name as RTTM can hold it."""
    return "_".join(text.split())
