"""SRT and WebVTT. Cues are kept as they are written: pysubs2's own reader drops their settings and bad times."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from pysubs2.formats.subrip import SubripFormat
from pysubs2.formats.webvtt import WebVTTFormat

from earwitness.core.records import Annotations
from earwitness.files.text import place
from earwitness.formats.raw_words import annotations, said

_STAMP = r"(?:(\d+):)?([0-5]?\d):([0-5]?\d)[.,](\d{1,3})"
_TIMING = re.compile(rf"\s*{_STAMP}\s*-->\s*{_STAMP}(\s.*)?")
_LIKE_TIMING = re.compile(r"\s*(\d\w*:\S*\s*-+ ?>|\S+\s*-->\s*\d\w*:|\d+:\d\d:\d\d[.,]\d+\W+\d+:\d\d)")
_VTT_BLOCK = re.compile(r"(NOTE|STYLE|REGION)\b")
_MARKUP = {
    "srt": re.compile(r"</?(?:[ibus]|font)(?:\s[^<>]*)?>|\{\\[^{}]*\}", re.IGNORECASE),
    "vtt": re.compile(r"</?[a-zA-Z\d][^<>]*>"),
}
_VOICE = re.compile(r"<v(?:\.\S+)?\s+([^<>]+)>")
# SRT has no escapes. An invisible word joiner keeps a player from seeing markup.
_JOINER = "\u2060"
_SRT_SPECIAL = re.compile(r"<(?=\s*/?\s*\w)|\{|\\(?=[Nnh])|--(?=>)|&(?=#?\w+;)")


@dataclass(frozen=True)
class Cue:
    start: int  # milliseconds
    end: int
    text: str  # with its format's markup
    settings: str = ""
    above: str = ""  # WebVTT's notes, styles and identifier


@dataclass(frozen=True)
class Subtitles:
    format: str
    cues: list[Cue]
    header: str = "WEBVTT"
    footer: str = ""

    def text(self) -> str:
        stamp = (SubripFormat if self.format == "srt" else WebVTTFormat).ms_to_timestamp
        blocks = [f"{stamp(cue.start)} --> {stamp(cue.end)}{cue.settings}\n{cue.text}" for cue in self.cues]
        if self.format == "srt":
            return "".join(f"{number}\n{block}\n\n" for number, block in enumerate(blocks, 1))
        blocks = [cue.above + block for cue, block in zip(self.cues, blocks, strict=True)]
        return "".join(f"{block}\n\n" for block in (self.header, *blocks, self.footer) if block)

    def to(self, format: str) -> "Subtitles":
        """Between the formats, a cue keeps its times, its lines, and its italics, bold and underlining."""
        if format == self.format:
            return self

        def carried(text: str) -> str:
            parts = re.split("(</?[ibu]>)", text)
            return "".join(p if i % 2 else escape(plain(p, self.format), format) for i, p in enumerate(parts))

        return Subtitles(format, [Cue(cue.start, cue.end, carried(cue.text)) for cue in self.cues])

    def adding(self, cues: Iterable[Cue]) -> "Subtitles":
        return replace(self, cues=sorted([*self.cues, *cues], key=lambda cue: cue.start))


def escape(text: str, format: str) -> str:
    return html.escape(text, quote=False) if format == "vtt" else _SRT_SPECIAL.sub(rf"\g<0>{_JOINER}", text)


def plain(text: str, format: str) -> str:
    """What a viewer sees."""
    return re.sub(r"&#?\w+;", lambda m: html.unescape(m[0]), _MARKUP[format].sub("", text)).replace(_JOINER, "")


def looks_like_subtitles(text: str) -> bool:
    return text.lstrip().startswith("WEBVTT") or any(map(_LIKE_TIMING.match, text[:4000].split("\n")))


def parse(text: str) -> Subtitles:
    lines = text.split("\n")
    format = "vtt" if text.lstrip().startswith("WEBVTT") else "srt"
    timings = []
    for index, line in enumerate(lines):
        after_number = index and lines[index - 1].strip().isdigit() and (index < 2 or not lines[index - 2].strip())
        if _LIKE_TIMING.match(line) or ("-->" in line if format == "vtt" else after_number and line.strip()):
            with place(f"line {index + 1}"):
                timings.append((index, *_timing(line)))
    if format == "srt" and text.strip() and not timings:
        raise ValueError("found no cue times such as 00:01:02,500 --> 00:01:04,000")
    cues = []
    above = "\n".join(lines[: timings[0][0] if timings else None]).lstrip() + "\n"
    header, above = _header(above) if format == "vtt" else ("WEBVTT", "")
    for number, (index, start, end, settings) in enumerate(timings, 1):
        is_last = number == len(timings)
        below = lines[index + 1 : None if is_last else timings[number][0]]
        if format == "srt":
            below = [line for line in below if line.strip()]
            stop = len(below) - (not is_last and bool(below) and below[-1].strip().isdigit())
            if stop < len(below) and not lines[timings[number][0] - 1].strip():
                stop += 1  # a number that is the cue's own text
        else:
            stop = below.index("") if "" in below else len(below)
        cues.append(Cue(start, end, "\n".join(below[:stop]), settings, above))
        above = "".join(f"{line}\n" for line in below[stop:]).lstrip("\n") if format == "vtt" else ""
        for at in range(stop + 1, len(below) - (not is_last)) if format == "vtt" else ():
            if below[at].strip() and not below[at - 1] and not _VTT_BLOCK.match(below[at]):
                with place(f"line {index + at + 2}"):
                    raise ValueError("text without a cue's times")
    return Subtitles(format, cues, header, above.strip())


def _header(above: str) -> tuple[str, str]:
    """All that stands before the first cue, and that cue's identifier."""
    header, blank, identifier = above.rpartition("\n\n")
    return (header.rstrip(), identifier) if blank else (above.rstrip(), "")


def _timing(line: str) -> tuple[int, int, str]:
    if not (match := _TIMING.fullmatch(line)):
        raise ValueError(f"expected times such as 00:01:02,500 --> 00:01:04,000, got {line.strip()!r:.80}")
    start, end = (SubripFormat.timestamp_to_ms(match.groups("0")[at : at + 4]) for at in (0, 4))
    if end < start:
        raise ValueError("the cue ends before it starts")
    return start, end, (match[9] or "").rstrip()


def read_subtitles(text: str) -> Annotations:
    subtitles = parse(text)
    rows = []
    for cue in sorted(subtitles.cues, key=lambda cue: cue.start):
        parts = [None, *_VOICE.split(cue.text)]
        lines = [  # a line break is a space only in scripts that have them
            (name and html.unescape(name), line.strip())
            for name, part in zip(parts[::2], parts[1::2], strict=True)
            for line in plain(part or "", subtitles.format).split("\n")
        ]
        pace, start = (cue.end - cue.start) / (sum(len(line) for _, line in lines) or 1), float(cue.start)
        for speaker, line in lines:
            end = start + pace * len(line)
            rows.append(said(line, start, end, 1000, speaker=speaker, is_phrase=True, estimated=len(lines) > 1))
            start = end
    return replace(annotations(rows), subtitles=text)
