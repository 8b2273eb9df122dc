"""What all importers share: finding audio, checking it, mapping labels and choosing splits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

from earwitness.audio import Recording
from earwitness.core.class_names import ClassMapper
from earwitness.corpus.audio_files import AudioFolder
from earwitness.corpus.manifest import Row, Timed, group_draw, timed
from earwitness.errors import AudioError
from earwitness.files.inputs import recordings_in
from earwitness.files.pairing import NameIndex, folded

KINDS_BY_NAME = ("noise", "other", "impulse")


@dataclass
class ImportRun:
    source: str
    path: Path
    new_audio: AudioFolder  # for audio that the source does not hold as a file of its own
    labels: ClassMapper
    dev_share: float
    licence: str
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @cached_property
    def audio_files(self) -> list[Path]:
        return recordings_in(self.path)

    @cached_property
    def recordings(self) -> NameIndex:
        return NameIndex(map(str, self.audio_files))

    @cached_property
    def _audio_folders(self) -> set[Path]:
        return {audio.parent for audio in self.audio_files}

    def recording_named(self, name: str, folder: Path) -> Path | None:
        """The recording that a table or a list in `folder` names, and never a namesake from another folder."""
        found = self.recordings.only(str(folder / name))
        if found is None:
            return None
        audio = Path(found)
        stated_folder = PureWindowsPath(name).parent.name  # it takes both kinds of slash
        if stated_folder not in ("", ".."):
            return audio if folded(stated_folder) == folded(audio.absolute().parent.name) else None
        lies_among_recordings = not stated_folder and folder in self._audio_folders
        if lies_among_recordings and not audio.is_relative_to(folder):
            return None
        return audio

    def events(self, rows: Iterable[tuple[str, Any, Any]]) -> list[Timed]:
        """The events whose names map to a class."""
        events = []
        for name, start, end in rows:
            label = self.labels(name)
            if label and label not in KINDS_BY_NAME:
                events.append(timed(label, start, end))
        return events

    def row(self, audio: Path, kind: str, group: str = "", split: str = "", **values: Any) -> Iterator[Row]:
        """The clip's row, or nothing if it does not decode. A group, by default the file alone, has one split."""
        try:
            recording = Recording(audio)
            for _ in recording:
                pass
        except AudioError as error:
            self.skipped[str(error)].append(str(audio))
            return
        group = f"{self.source}:{group or audio.stem}"
        if not split:
            split = "dev" if group_draw(group) < self.dev_share else "train"
        values.setdefault("labels", sorted({label for label, _, _ in values.get("events", [])}))
        duration = round(recording.duration, 3)
        yield Row(str(audio), split, kind, duration, group=group, source=self.source, licence=self.licence, **values)

    def weak_row(self, audio: Path, name: str, group: str = "", split: str = "") -> Iterator[Row]:
        """A clip with one name and no times. An unknown name may hide a class, so it is not made a negative."""
        label = self.labels(name)
        if label == "speech":
            yield from self.row(audio, "speech", group, split)
        elif label in KINDS_BY_NAME:
            yield from self.row(audio, label, group, split)
        elif label:
            yield from self.row(audio, "event", group, split, labels=[label], more={"source_label": name})
        else:
            self.skipped["unmapped label"].append(str(audio))
