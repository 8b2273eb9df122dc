"""Reading a corpus's clips, and writing new ones beside a manifest."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from earwitness.audio import load_audio
from earwitness.core.records import Floats
from earwitness.errors import AudioError, EarwitnessError
from earwitness.files.atomic import atomic_file


@contextmanager
def naming_audio(path: str | Path) -> Iterator[None]:
    """An error in reading it says which of a corpus's many files it is."""
    try:
        yield
    except AudioError as error:
        raise AudioError(f"{path}: {error}") from error


def load_clip(path: str | Path) -> Floats:
    with naming_audio(path):
        return load_audio(path)


class AudioFolder:
    """`NAME-audio/`, for the clips that are made for the manifest `NAME.jsonl`. A failed run takes its clips back.

    Another manifest may name a file that is there already, so none is ever replaced or moved.
    """

    def __init__(self, manifest: Path) -> None:
        self.path = manifest.with_name(f"{manifest.stem}-audio")
        self._added: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if error is None:
            return
        for path in self._added:
            path.unlink(missing_ok=True)
        with suppress(OSError):  # it holds other files, or was never made
            self.path.rmdir()

    @contextmanager
    def adding(self, name: str) -> Iterator[Path]:
        """A scratch path for the clip of this name. The same clip again, as after a kill, is no fault."""
        path = self.path / name
        with atomic_file(path, keep=False) as scratch:
            yield scratch
            if not path.exists():
                self._added.append(path)
            elif path.read_bytes() != scratch.read_bytes():
                raise EarwitnessError(f"{path} exists and is other audio: choose another name for the manifest")
