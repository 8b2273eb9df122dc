"""The folder of one training run. It records what is trained there, so that no other run can take it over."""

import hashlib
import json
import logging
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from earwitness.corpus.manifest import Row
from earwitness.detect.model_folder import CONFIG, NETWORK, PUBLISHED_WEIGHTS, REFEREE
from earwitness.errors import OptionError
from earwitness.files.atomic import atomic_file, sole_writer, write_text
from earwitness.files.schema import check_version, validate
from earwitness.files.text import place, read_text

FORMAT_VERSION = 1
RECORD = "run.json"
CHECKPOINT = "checkpoint.pt"
REFEREE_CHECKPOINT = "referee.pt"
CACHE = "cache"
TRAINED_FILES = (CONFIG, NETWORK, REFEREE, PUBLISHED_WEIGHTS, CHECKPOINT, REFEREE_CHECKPOINT)

log = logging.getLogger(__name__)


class RunRecord(msgspec.Struct):
    version: int
    model: str  # what is trained: "detector", "namer", "captioner" or "asr"
    settings: dict[str, Any]
    data: str  # from `data_digest`
    files: dict[str, str] = {}  # the SHA-256 of each file as the run wrote it
    finished: bool = False


class RunFolder:
    """The same run resumes here, or has nothing left to do. Any other is refused."""

    def __init__(
        self,
        path: Path,
        model: str,
        settings: Mapping[str, Any],
        data: str,
        *,
        record_name: str = RECORD,
        trained_files: Sequence[str] = TRAINED_FILES,
    ) -> None:
        """A folder that holds any of `trained_files` has been trained into."""
        self.path = path
        self._record = RunRecord(FORMAT_VERSION, model, _flatten(msgspec.to_builtins(settings)), data)
        self._record_path = path / record_name
        self._trained_files = trained_files

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Become the folder's only writer, if it is new or this run's."""
        if self.path.exists() and not self.path.is_dir():
            raise OptionError(f"{self.path} is a file: choose a folder")
        with sole_writer(self.path / RECORD):
            earlier = self._read_record()
            trained = [name for name in self._trained_files if (self.path / name).exists()]
            if not trained:
                self._write_record()
            elif earlier is None:
                raise OptionError(
                    f"{self.path} already holds {trained[0]}, and no run to resume: choose another folder"
                )
            else:
                self._check_same_run(earlier)
                self._record = earlier
            yield

    def is_done(self) -> bool:
        """Whether the run has finished, and all its files are still there."""
        if self._record.finished and all((self.path / name).exists() for name in self._record.files):
            log.info("nothing to do: %s holds this run, finished", self.path)
            return True
        return False

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """A scratch folder whose files move into this one on success."""
        with tempfile.TemporaryDirectory(dir=self.path, prefix=".") as scratch:
            yield Path(scratch)
            files = [path for path in Path(scratch).rglob("*") if path.is_file()]
            files.sort(key=lambda path: path.name == CONFIG)  # it marks a whole model, so it comes last
            for file in files:
                self._move_in(file, file.relative_to(scratch).as_posix())

    def finish(self) -> None:
        self._record.finished = True
        self._write_record()

    def _move_in(self, source: Path, name: str) -> None:
        """The run's own earlier file is replaced. One that has been changed by hand is kept as a copy."""
        target = self.path / name
        untouched = target.is_file() and file_digest(target) == self._record.files.get(name)
        self._record.files[name] = file_digest(source)
        self._record.finished = False
        with atomic_file(target, keep=not untouched) as scratch:
            source.replace(scratch)
        self._write_record()

    def _check_same_run(self, earlier: RunRecord) -> None:
        if earlier.model != self._record.model:
            raise OptionError(f"{self.path} holds a run of `train {earlier.model}`: choose another folder")
        differences = []
        if earlier.data != self._record.data:
            differences.append("other data")
        for name, value in self._record.settings.items():
            before = earlier.settings.get(name, value)
            if json.dumps(before) != json.dumps(value):
                differences.append(f"{name} {json.dumps(before)}, not {json.dumps(value)}")
        if differences:
            raise OptionError(
                f"{self.path} holds a run with {'; '.join(differences)}: repeat that run, or choose another folder"
            )

    def _read_record(self) -> RunRecord | None:
        if not self._record_path.exists():
            return None
        with place(self._record_path):
            try:
                record = validate(json.loads(read_text(self._record_path)), RunRecord)
            except ValueError as error:
                raise ValueError("not the record of a training run: choose another folder") from error
            check_version(record.version, FORMAT_VERSION)
        return record

    def _write_record(self) -> None:
        write_text(self._record_path, json.dumps(msgspec.to_builtins(self._record), indent=1) + "\n", keep=False)


def data_digest(examples: Iterable[tuple[str | Path, object]]) -> str:
    """Identifies recordings, each with its labels. It goes by content, so a run resumes after its data has moved."""
    digest = hashlib.sha256()
    for audio, labels in examples:
        digest.update(json.dumps([file_digest(audio), msgspec.to_builtins(labels)]).encode())
    return digest.hexdigest()


def rows_digest(rows: Iterable[Row]) -> str:
    """Of the rows that the mixer takes."""
    return data_digest((row.audio, row.annotation()) for row in rows if row.kind != "tagged")


def file_digest(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _flatten(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A table's settings get names such as `network.width`."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            flat[name] = value
    return flat
