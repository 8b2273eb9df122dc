"""SRT and WebVTT files, as cues that keep their text and settings as they were written."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

# Hours, minutes, seconds and a fraction. Players also take no fraction, and a colon before the milliseconds.
STAMP = r"-?(?:\d{1,3}:\d{1,2}:\d{1,2}:\d{3}|(?:\d{1,3}:)?\d{1,3}:\d{1,2}(?:[.,]\d{1,9})?)"

_WEBVTT_TAGS = r"</?(?:[cv]|ruby|lang)(?:[.\s][^<>]{0,200})?>|<\d[\d:.,]{1,20}>"
_MARKUP = {
    "srt": re.compile(
        rf"</?(?:[ibus]|font|span)(?:\s[^<>]{{0,200}})?>|{_WEBVTT_TAGS}|\{{(?:\\|[ycfs]:)[^{{}}]{{0,200}}\}}",
        re.IGNORECASE,
    ),
    "vtt": re.compile(r"</?[a-zA-Z\d][^<>]{0,200}>"),
}
_READING = re.compile(r"<rt>[^<>]*(?:</rt>)?")  # the pronunciation that stands above a character
_LINE_BREAK = {"srt": re.compile(r"\\[Nn]|(?i:<br ?/?>)"), "vtt": re.compile(r"(?i:<br ?/?>)")}
_ENTITY = re.compile(r"&#?\w{1,32};")
_SHARED_TAG = re.compile("(</?[ibu]>)", re.IGNORECASE)
# SRT has no escapes. An invisible word joiner keeps a player from seeing markup.
_JOINER = "\u2060"
_SRT_SPECIAL = re.compile(r"<(?=\s*+/?\s*+\w)|\{|\\(?=[Nnh])|--(?=>)|&(?=#?\w+;)")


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
        if self.format == "srt":
            blocks = [f"{number}\n{_block(cue, ',')}" for number, cue in enumerate(self.cues, 1)]
        else:
            blocks = [self.header, *(cue.above + _block(cue, ".") for cue in self.cues), self.footer]
        return "".join(f"{block}\n\n" for block in blocks if block)

    def to(self, format: str) -> "Subtitles":
        """Between the formats, a cue keeps its times, its lines, and its italics, bold and underlining."""
        if format == self.format:
            return self
        cues = [Cue(cue.start, cue.end, _converted(cue.text, self.format, format)) for cue in self.cues]
        return Subtitles(format, cues)

    def adding(self, cues: Iterable[Cue]) -> "Subtitles":
        return replace(self, cues=sorted([*self.cues, *cues], key=lambda cue: cue.start))


def escape(text: str, format: str) -> str:
    if format == "vtt":
        return html.escape(text, quote=False)
    return _SRT_SPECIAL.sub(rf"\g<0>{_JOINER}", text)


def plain(text: str, format: str) -> str:
    """What a viewer sees."""
    text = _LINE_BREAK[format].sub("\n", _READING.sub("", text))
    text = _MARKUP[format].sub("", text)
    if format == "srt":
        text = text.replace("\\h", " ")
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).replace(_JOINER, "")


def milliseconds(stamp: str) -> int:
    """Of a text that matches `STAMP`. A cue that was shifted to before the start begins there."""
    if stamp.startswith("-"):
        return 0
    clock, _, fraction = stamp.replace(",", ".").partition(".")
    if clock.count(":") == 3:
        clock, _, fraction = clock.rpartition(":")
    whole = 0
    for part in clock.split(":"):
        whole = 60 * whole + int(part)
    if fraction == "1000":  # rounded up by a writer that forgot to carry
        return 1000 * (whole + 1)
    return 1000 * whole + round(1000 * float(f"0.{fraction}0"))


def _block(cue: Cue, decimal_mark: str) -> str:
    return f"{_stamp(cue.start, decimal_mark)} --> {_stamp(cue.end, decimal_mark)}{cue.settings}\n{cue.text}"


def _stamp(time: int, decimal_mark: str) -> str:
    seconds, fraction = divmod(max(0, time), 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02}{decimal_mark}{fraction:03}"


def _converted(text: str, source: str, target: str) -> str:
    parts = []
    for part in _SHARED_TAG.split(text):
        parts.append(part.lower() if _SHARED_TAG.fullmatch(part) else escape(plain(part, source), target))
    return "\n".join(line for line in "".join(parts).split("\n") if line.strip())  # a blank line would end the cue
