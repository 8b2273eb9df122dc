"""A result, written in the formats of other tools."""

import logging
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from earwitness.errors import OptionError
from earwitness.files.atomic import identity, write_text
from earwitness.files.tables import table_text
from earwitness.formats.event_table import write_audacity, write_dcase
from earwitness.formats.textgrid import write_textgrid
from earwitness.merge.result import Result, json_line
from earwitness.output.subtitles.preset import Preset, load_preset

if TYPE_CHECKING:
    from earwitness.formats.cues import Subtitles

ENDINGS = {
    "audacity": ".audacity.txt",
    "limits": ".limits.txt",
    "txt": ".txt",
    "json": ".json",
    "srt": ".srt",
    "vtt": ".vtt",
    "textgrid": ".TextGrid",
    "eaf": ".eaf",
    "tsv": ".tsv",
    "html": ".html",
}

log = logging.getLogger(__name__)


def check_formats(names: Iterable[str]) -> list[str]:
    formats = list(dict.fromkeys(name.lower().lstrip(".") for name in names))
    if unknown := [name for name in formats if name not in ENDINGS]:
        raise OptionError(f"unknown format {unknown[0]!r}: choose from {', '.join(sorted(ENDINGS))}")
    return formats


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
        match format:
            case "srt" | "vtt":
                return self._subtitles.to(format).text()
            case "limits":
                return table_text([("cue", "start", "fault", "text"), *self.broken_limits], "\t")
            case "eaf":
                from earwitness.formats.eaf import write_eaf

                return write_eaf(self.result, self.audio or Path(self.result.file or "audio.wav"), self.folder)
            case "html":
                from earwitness.output.review.page import write_page

                return write_page(self.result, self.audio)
            case "txt":
                return "".join(f"{line}\n" for line in self.result.lines())
            case "json":
                return json_line(self.result) + "\n"
        return {"textgrid": write_textgrid, "audacity": write_audacity, "tsv": write_dcase}[format](self.result)

    @cached_property
    def _subtitles(self) -> "Subtitles":
        from earwitness.output.subtitles.compose import compose

        return compose(self.result, self.style.preset, sounds_only=self.style.sounds_only, reflow=self.style.reflow)

    @cached_property
    def broken_limits(self) -> list[tuple[int, float, str, str]]:
        from earwitness.output.subtitles.limits import broken_limits

        return list(broken_limits(self._subtitles, self.style.preset))


class Exporter:
    """Writes many results below one folder. `stems` are from `names.mirror`, and no file of `inputs` is replaced."""

    def __init__(
        self, folder: Path, formats: list[str], style: Style, stems: dict[str, Path], inputs: Iterable[str | Path]
    ) -> None:
        self._folder, self._formats, self._style, self._stems = folder, formats, style, stems
        self.written = 0
        if folder.exists() and not folder.is_dir():
            raise OptionError(f"--out-dir needs a folder, got the file {folder}")
        owners: dict[object, str] = {identity(path): f"the input {path}" for path in inputs}
        for file in stems:
            for path in self._paths(file).values():
                if (key := identity(path)) in owners:
                    raise OptionError(f"writing {path} would replace {owners[key]}: choose another --out-dir")
                owners[key] = f"an output of {file}"

    def write(self, result: Result, audio: Path | None) -> None:
        paths = self._paths(result.file or "")
        export = Export(result, self._style, audio, paths[self._formats[0]].parent)
        for format, path in paths.items():
            write_text(path, export.text(format))
            self.written += 1
        if {"srt", "vtt"} & paths.keys() and (broken := len(export.broken_limits)):
            listed = f"see {paths['limits']}" if "limits" in paths else "--format limits lists them"
            log.warning("%s: %d cue(s) break the preset's limits: %s", result.file, broken, listed)

    def _paths(self, file: str) -> dict[str, Path]:
        return {format: self._folder / f"{self._stems[file]}{ENDINGS[format]}" for format in self._formats}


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
    path, audio = Path(path), Path(result.file) if result.file and os.path.isfile(result.file) else None
    named = next((name for name, ending in ENDINGS.items() if path.name.lower().endswith(ending.lower())), path.suffix)
    (format,) = check_formats([format or named])
    if audio and identity(audio) == identity(path):
        raise OptionError(f"writing {path} would replace the recording")
    write_text(path, Export(result, Style(load_preset(preset), sounds_only, reflow), audio, path.parent).text(format))
