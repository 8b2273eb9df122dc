"""What all importers share: finding audio, checking it, mapping labels and choosing splits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from earwitness.audio import Recording
from earwitness.core.class_names import ClassMapper
from earwitness.corpus.manifest import Row, Timed, audio_folder, group_draw, timed
from earwitness.errors import AudioError
from earwitness.files.inputs import recordings_in

KINDS_BY_NAME = ("noise", "other", "impulse")


@dataclass
class Job:
    source: str
    path: Path
    out: Path
    labels: ClassMapper
    dev_share: float
    licence: str
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def audio_files(self) -> list[Path]:
        return recordings_in(self.path)

    def new_file(self, name: str) -> Path:
        """A place beside the manifest for audio that the source does not hold as a file of its own."""
        folder = audio_folder(self.out)
        folder.mkdir(parents=True, exist_ok=True)
        return folder / name

    def events(self, rows: Iterable[tuple[str, Any, Any]]) -> list[Timed]:
        """The events whose names map to a class."""
        return [
            timed(label, start, end)
            for name, start, end in rows
            if (label := self.labels(name)) and label not in KINDS_BY_NAME
        ]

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
        split = split or ("dev" if group_draw(group) < self.dev_share else "train")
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
