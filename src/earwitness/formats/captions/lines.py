"""A cue's text as lines of plain text, with any voices and times that its markup gives."""

import html
import re
from dataclasses import dataclass, field

from earwitness.core.writing import without_direction_marks
from earwitness.files.text import printable
from earwitness.formats.cues import STAMP, Cue, milliseconds, plain

_SPACES = re.compile(r"[^\S\n]+")
_VOICE_OR_TIME = re.compile(rf"<v(?:\.[^\s<>]*+)?\s++([^<>]+)>|<({STAMP})>")


@dataclass
class Part:
    """A stretch of a line. Times are milliseconds, where the file gives them."""

    text: str
    start: int | None = None
    end: int | None = None


@dataclass
class Line:
    parts: list[Part] = field(default_factory=list)
    speaker: str | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    def drop(self, characters: int) -> None:
        """Remove so many characters from the start."""
        for part in self.parts:
            removed = min(characters, len(part.text))
            part.text = part.text[removed:]
            characters -= removed
        self.parts = [part for part in self.parts if part.text]

    def trim(self) -> None:
        self.drop(len(self.text) - len(self.text.lstrip()))


@dataclass
class Caption:
    start: int
    end: int
    lines: list[Line]
    identifier: str = ""

    def add(self, text: str, start: int | None = None, end: int | None = None) -> None:
        """Continue the last line with plain text, which may hold line breaks."""
        parts = [Part(piece) for piece in _SPACES.sub(" ", without_direction_marks(printable(text))).split("\n")]
        filled = [part for part in parts if part.text.strip()]
        if filled:
            filled[0].start = start
            filled[-1].end = end
        self.lines[-1].parts.append(parts[0])
        self.lines += [Line([part], self.lines[-1].speaker) for part in parts[1:]]

    def tidy(self) -> None:
        """Remove blank lines, and the spaces that begin a line."""
        for line in self.lines:
            line.trim()
        self.lines = [line for line in self.lines if line.parts]


def to_caption(cue: Cue, format: str) -> Caption:
    caption = Caption(cue.start, cue.end, [Line()], cue.above.rstrip("\n").rpartition("\n")[2])
    position = 0
    start = None
    for mark in _VOICE_OR_TIME.finditer(cue.text):
        text = plain(cue.text[position : mark.start()], format)
        position = mark.end()
        voice, stamp = mark.groups()
        time = None if stamp is None else min(max(milliseconds(stamp), cue.start), cue.end)
        caption.add(text, start, time)
        if voice:
            caption.lines.append(Line(speaker=html.unescape(voice)))
        if stamp or text.strip():
            start = time
    caption.add(plain(cue.text[position:], format), start)
    caption.tidy()
    return caption
