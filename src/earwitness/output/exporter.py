"""Many results, each written in some formats below one folder."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from earwitness.core.option import split_list
from earwitness.core.records import Failure, Input
from earwitness.errors import OptionError
from earwitness.files.atomic import identity, write_text
from earwitness.files.output_names import mirror
from earwitness.merge.result import Result
from earwitness.output.options import Outputs
from earwitness.output.recordings import find_recording
from earwitness.output.subtitles.preset import load_preset
from earwitness.output.writers import FORMATS, Export, Style, check_formats

log = logging.getLogger(__name__)


class Exporter:
    """Outputs mirror the `inputs` below the folders that were `named`. No input or `protected` file is replaced."""

    def __init__(
        self, outputs: Outputs, inputs: Sequence[Input | Failure], named: Iterable[str], protected: Iterable[Path]
    ) -> None:
        self._folder = Path(outputs.out_dir or "")
        self._formats = check_formats(split_list(outputs.format) or ["txt"])
        self._style = Style(load_preset(outputs.preset), outputs.sounds_only, outputs.reflow)
        self.folder_name = str(outputs.out_dir or "the current folder")
        self.written = 0
        if self._folder.exists() and not self._folder.is_dir():
            raise OptionError(f"the outputs need a folder, got the file {self._folder}")
        self._inputs = {position: item for position, item in enumerate(inputs) if isinstance(item, Input)}
        stems = mirror([(item.file, item.offset) for item in self._inputs.values()], named)
        self._stems = dict(zip(self._inputs, stems, strict=True))
        self._check_clashes([*(item.file for item in self._inputs.values()), *protected])

    def has_any(self, position: int) -> bool:
        return any(map(os.path.isfile, self._paths(position).values()))

    def missing(self, position: int) -> list[str]:
        return [format for format, path in self._paths(position).items() if not os.path.isfile(path)]

    def write(self, result: Result, position: int, near: Path | None = None, only_missing: bool = False) -> None:
        paths = self._paths(position)
        formats = self.missing(position) if only_missing else self._formats
        audio = None
        if any(FORMATS[format].needs_audio for format in formats):
            audio = find_recording(replace(result, file=self._inputs[position].file), near)
        export = Export(result, self._style, audio, paths[self._formats[0]].parent)
        for format in formats:
            write_text(paths[format], export.text(format))
            self.written += 1
        if {"srt", "vtt"} & set(formats) and export.broken_limits:
            listed = f"see {paths['limits']}" if "limits" in paths else "the format `limits` lists them"
            log.warning("%s: %d cue(s) break the preset's limits: %s", result.file, len(export.broken_limits), listed)

    def _paths(self, position: int) -> dict[str, Path]:
        if position not in self._stems:
            return {}
        return {format: self._folder / f"{self._stems[position]}{FORMATS[format].ending}" for format in self._formats}

    def _check_clashes(self, protected: Iterable[str | Path]) -> None:
        owners: dict[object, str] = {identity(path): f"the input {path}" for path in protected}
        for position, item in self._inputs.items():
            for path in self._paths(position).values():
                key = identity(path)
                if key in owners:
                    raise OptionError(f"writing {path} would replace {owners[key]}: choose another folder")
                owners[key] = f"an output of {item.file}"
