"""A result, written in the formats of other tools."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from earwitness.errors import OptionError
from earwitness.files.atomic import identity, write_text
from earwitness.files.tables import table_text
from earwitness.formats.event_table import write_audacity, write_dcase
from earwitness.formats.textgrid import write_textgrid
from earwitness.merge.result import Result, json_line
from earwitness.output.recordings import find_recording
from earwitness.output.subtitles.preset import Preset, load_preset

if TYPE_CHECKING:
    from earwitness.formats.cues import Subtitles


@dataclass(frozen=True)
class Style:
    """How subtitles are made."""

    preset: Preset = field(default_factory=load_preset)
    sounds_only: bool = False
    reflow: bool = False


@dataclass
class Export:
    """One result on its way to files in `folder`. The libraries of a format are imported when it is asked for."""

    result: Result
    style: Style = field(default_factory=Style)
    audio: Path | None = None
    folder: Path = Path()

    def text(self, format: str) -> str:
        return FORMATS[format].write(self)

    @cached_property
    def subtitles(self) -> "Subtitles":
        from earwitness.output.subtitles.compose import compose

        style = self.style
        return compose(self.result.on_file_clock(), style.preset, sounds_only=style.sounds_only, reflow=style.reflow)

    @cached_property
    def broken_limits(self) -> list[tuple[int, float, str, str]]:
        from earwitness.output.subtitles.limits import broken_limits

        return list(broken_limits(self.subtitles, self.style.preset, self.result.language))


def _limits(export: Export) -> str:
    return table_text([("cue", "start", "fault", "text"), *export.broken_limits], "\t")


def _eaf(export: Export) -> str:
    from earwitness.formats.eaf import write_eaf

    return write_eaf(
        export.result.on_file_clock(), export.audio or Path(export.result.file or "audio.wav"), export.folder
    )


def _rttm(export: Export) -> str:
    from earwitness.formats.rttm import write_rttm

    return write_rttm(export.result.on_file_clock())


def _html(export: Export) -> str:
    from earwitness.output.review.page import write_page

    return write_page(export.result, export.audio)


class Format(NamedTuple):
    ending: str
    write: Callable[[Export], str]
    needs_audio: bool = False


# Longer endings come before those that they end in. What is opened beside the recording is on its clock.
FORMATS = {
    "audacity": Format(".audacity.txt", lambda export: write_audacity(export.result.on_file_clock())),
    "limits": Format(".limits.txt", _limits),
    "txt": Format(".txt", lambda export: "".join(f"{line}\n" for line in export.result.lines())),
    "json": Format(".json", lambda export: json_line(export.result) + "\n"),
    "srt": Format(".srt", lambda export: export.subtitles.to("srt").text()),
    "vtt": Format(".vtt", lambda export: export.subtitles.to("vtt").text()),
    "textgrid": Format(".TextGrid", lambda export: write_textgrid(export.result.on_file_clock())),
    "eaf": Format(".eaf", _eaf, needs_audio=True),
    "tsv": Format(".tsv", lambda export: write_dcase(export.result.on_file_clock())),
    "rttm": Format(".rttm", _rttm),
    "html": Format(".html", _html, needs_audio=True),
}


def check_formats(names: Iterable[str]) -> list[str]:
    formats = list(dict.fromkeys(name.lower().lstrip(".") for name in names))
    if unknown := [name for name in formats if name not in FORMATS]:
        raise OptionError(f"unknown format {unknown[0]!r}: choose from {', '.join(sorted(FORMATS))}")
    return formats


def save(
    result: Result,
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    preset: str | Path = "netflix",
    sounds_only: bool = False,
    reflow: bool = False,
) -> None:
    """Write one result. Without `format`, the path's ending names it."""
    path = Path(path)
    by_ending = (name for name, each in FORMATS.items() if path.name.lower().endswith(each.ending.lower()))
    (format,) = check_formats([format or next(by_ending, path.suffix)])
    if result.file and os.path.isfile(path) and identity(result.file) == identity(path):
        raise OptionError(f"writing {path} would replace the recording")
    audio = find_recording(result) if FORMATS[format].needs_audio else None
    style = Style(load_preset(preset), sounds_only, reflow)
    write_text(path, Export(result, style, audio, path.parent).text(format))
