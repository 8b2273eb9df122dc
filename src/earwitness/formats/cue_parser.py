"""Parsing SRT and WebVTT: as leniently as players do, but never by skipping a cue."""

import re
from dataclasses import dataclass, field, replace
from itertools import groupby

from earwitness.files.text import place
from earwitness.formats.cues import STAMP, Cue, Subtitles, milliseconds

REVERSED_CUE_MS = 2000  # a cue that ends before it starts is shown this long, or until the next

_TIMING = re.compile(rf"({STAMP})\s*(?:-[ -]?-?|[–—]) ?>\s*({STAMP})(\s.*)?")
_LIKE_TIMING = re.compile(
    r"-?\d\w{0,9}:\S{0,20}\s*+[-–—][ -]{0,4}>|\S{1,30}\s*+-->\s*+\d\w{0,9}:|\d+:\d\d:\d\d[.,]\d++\W++\d+:\d\d"
)
_HEADER = re.compile(r"\s*WEBVTT", re.IGNORECASE)
_VTT_BLOCK = re.compile(r"(NOTE|STYLE|REGION)\b")
_JOINED_FILE = re.compile("\ufeff(?=\\d+\n|WEBVTT)")


@dataclass(frozen=True)
class _Line:
    number: int
    text: str

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    @property
    def is_number(self) -> bool:
        return self.text.strip().isdecimal()


@dataclass
class _Section:
    """A line of times, and all the lines up to the next."""

    cue: Cue
    below: list[_Line] = field(default_factory=list)


def looks_like_subtitles(text: str) -> bool:
    return bool(_HEADER.match(text)) or any(_LIKE_TIMING.match(line.strip()) for line in text[:4000].split("\n"))


def parse(text: str) -> Subtitles:
    is_vtt = bool(_HEADER.match(text))
    texts = _JOINED_FILE.sub("\n\n", text).split("\n")
    top, sections = _sections([_Line(number, line) for number, line in enumerate(texts, 1)], is_vtt)
    if not is_vtt and not sections and text.strip():
        raise ValueError("found no cue times such as 00:01:02,500 --> 00:01:04,000")
    subtitles = _webvtt(top, sections) if is_vtt else _srt(top, sections)
    return replace(subtitles, cues=_forwards(subtitles.cues))


def _sections(lines: list[_Line], is_vtt: bool) -> tuple[list[_Line], list[_Section]]:
    """The lines above the first times, and the rest."""
    top: list[_Line] = []
    sections: list[_Section] = []
    for index, line in enumerate(lines):
        if _must_be_times(lines, index, is_vtt):
            with place(f"line {line.number}"):
                sections.append(_Section(_timed_cue(line.text.strip())))
        elif sections:
            sections[-1].below.append(line)
        else:
            top.append(line)
    return top, sections


def _must_be_times(lines: list[_Line], index: int, is_vtt: bool) -> bool:
    line = lines[index]
    if _LIKE_TIMING.match(line.text.strip()):
        return True
    if index == 0 or line.is_blank:
        return False
    if is_vtt:
        return "-->" in line.text and lines[index - 1].is_blank and not _VTT_BLOCK.match(line.text)
    begins_block = index == 1 or lines[index - 2].is_blank
    return begins_block and lines[index - 1].is_number


def _timed_cue(line: str) -> Cue:
    match = _TIMING.fullmatch(line)
    if not match:
        raise ValueError(f"expected times such as 00:01:02,500 --> 00:01:04,000, got {line!r:.80}")
    return Cue(milliseconds(match[1]), milliseconds(match[2]), "", match[3] or "")


def _srt(top: list[_Line], sections: list[_Section]) -> Subtitles:
    cues = []
    is_numbered = any(line.is_number for line in top)
    for section in sections:
        lines = [line for line in section.below if not line.is_blank]
        if section is not sections[-1] and _ends_with_number(section.below, lines, is_numbered):
            lines.pop()
        cues.append(replace(section.cue, text=_text(lines)))
    return Subtitles("srt", cues)


def _ends_with_number(below: list[_Line], filled: list[_Line], is_numbered: bool) -> bool:
    """Whether the last of the `filled` lines is the next cue's number, and not a number that is said."""
    if not filled or not filled[-1].is_number:
        return False
    if filled[-1] is below[-1]:
        return True
    stands_alone = filled[-1] is not below[0] and below[below.index(filled[-1]) - 1].is_blank
    return is_numbered and stands_alone


def _webvtt(top: list[_Line], sections: list[_Section]) -> Subtitles:
    header, identifier = _without_identifier(top) if sections else (top, "")
    cues = []
    notes = ""
    for section in sections:
        above = f"{notes}\n\n{identifier}" if notes else identifier
        below, identifier = (section.below, "") if section is sections[-1] else _without_identifier(section.below)
        text, notes = _text_and_notes(below)
        cues.append(replace(section.cue, text=text, above=above))
    return Subtitles("vtt", cues, _HEADER.sub("WEBVTT", _text(header), 1).strip(), notes)


def _without_identifier(lines: list[_Line]) -> tuple[list[_Line], str]:
    """The lines, and apart from them the identifier of the cue that follows."""
    if len(lines) < 2 or lines[-1].is_blank or _HEADER.match(lines[-1].text):
        return lines, ""
    if lines[-2].is_blank or lines[-1].is_number:
        return lines[:-1], f"{lines[-1].text}\n"
    return lines, ""


def _text_and_notes(below: list[_Line]) -> tuple[str, str]:
    """A cue's text, even after a blank line, and the notes and styles that follow it."""
    text = ""
    notes: list[str] = []
    for is_blank, run in groupby(below, lambda line: line.is_blank):
        block = list(run)
        is_apart = block[0] is not below[0]
        if is_blank or (is_apart and _HEADER.match(block[0].text)):  # a second header is that of a joined file
            continue
        if is_apart and _VTT_BLOCK.match(block[0].text):
            notes.append(_text(block))
        elif not text and not notes:
            text = _text(block)
        else:
            with place(f"line {block[0].number}"):
                raise ValueError("text without a cue's times")
    return text, "\n\n".join(notes)


def _text(lines: list[_Line]) -> str:
    return "\n".join(line.text for line in lines)


def _forwards(cues: list[Cue]) -> list[Cue]:
    mended = []
    for cue, following in zip(cues, [*cues[1:], None], strict=False):
        if cue.end < cue.start:
            end = cue.start + REVERSED_CUE_MS
            if following and following.start > cue.start:
                end = min(end, following.start)
            cue = replace(cue, end=end)
        mended.append(cue)
    return mended
