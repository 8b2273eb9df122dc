"""NIST's CTM: recording, channel, start, duration, word and perhaps a confidence on each line."""

import re
from collections import defaultdict

from earwitness.core.records import Annotations
from earwitness.files.text import place, seconds
from earwitness.formats.raw_words import RawWord, annotations, confidence

_ROW = re.compile(r"\S+\s+\S+\s+[\d.,]+\s+[\d.,]+\s+\S")
_RTTM_ROW = re.compile(r"(SPEAKER|SPKR-INFO|LEXEME|NON-LEX|NON-SPEECH|SEGMENT)(\s+\S+){7}", re.IGNORECASE)
_SCORE = re.compile(r"[-+.,\de]+|<?n/?a>?|nan|-?inf|null|none", re.IGNORECASE)
_OPENING = 100_000  # characters that may come before the first row


def looks_like_ctm(text: str) -> bool:
    return bool(_ROW.match(_first_row(text)))


def looks_like_rttm(text: str) -> bool:
    """NIST's list of speakers' turns, which could pass for CTM or for a table of events."""
    return bool(_RTTM_ROW.match(_first_row(text)))


def _first_row(text: str) -> str:
    lines = (line.strip() for line in text[:_OPENING].split("\n"))
    return next((line for line in lines if line and not _is_comment(line)), "")


def _is_comment(line: str) -> bool:
    if line.startswith("#"):
        return not _ROW.match(line)  # a recording's name may begin so too
    return line.startswith(";;")


def read_ctm(text: str) -> dict[str, Annotations]:
    """By the names of the recordings."""
    recordings: dict[str, list[RawWord]] = defaultdict(list)
    for number, line in enumerate(text.split("\n"), 1):
        fields = line.split()
        if fields and not _is_comment(line.strip()):
            with place(f"line {number}"):
                recordings[fields[0]].append(_word(fields))
    if not recordings:
        raise ValueError("it holds no words")
    return {name: annotations(sorted(rows, key=lambda row: row.start or 0.0)) for name, rows in recordings.items()}


def _word(fields: list[str]) -> RawWord:
    score = fields[5] if len(fields) > 5 else "NA"
    if len(fields) < 5 or not _SCORE.fullmatch(score):
        raise ValueError(f"expected recording, channel, start, duration and one word, got {' '.join(fields)!r:.80}")
    start = seconds(fields[2])
    end = seconds(start + seconds(fields[3]))
    return RawWord(fields[4], start, end, channel=fields[1], prob=confidence(score.replace(",", ".")))
