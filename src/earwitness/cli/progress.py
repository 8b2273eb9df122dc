"""A progress bar on stderr, if that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock


class ProgressBar:
    def __init__(self, files: int) -> None:
        self._files, self._done = files, 0
        self._shares: dict[str | None, float] = {}
        self._lock = Lock()
        self._bar = None
        if files and sys.stderr.isatty():
            from rich import console, progress  # slow to import

            self._bar = progress.Progress(
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeElapsedColumn(),
                console=console.Console(stderr=True, soft_wrap=True),
                transient=True,
                redirect_stdout=False,
            )
            self._task = self._bar.add_task("", total=files)

    def __enter__(self) -> "ProgressBar":
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def reading(self, file: str, share: float) -> None:
        with self._lock:
            self._shares[file] = share
            self._draw(file)

    def of(self, file: str) -> Callable[[float, float], None]:
        """To be told the seconds that are done, and those that the file states."""
        return lambda done, stated: self.reading(file, done / max(done, stated, 1))

    def finished(self, file: str | None) -> None:
        with self._lock:
            self._shares.pop(file, None)
            self._done += 1
            self._draw(file or "")

    @contextmanager
    def paused(self, wanted: bool) -> Iterator[None]:
        """Take the bar off the screen while a result is printed there."""
        if wanted:
            self.__exit__()
        yield
        if wanted:
            self.__enter__()

    def _draw(self, file: str) -> None:
        if self._bar:
            count = f"{self._done}/{self._files} " if self._files > 1 else ""
            completed = self._done + sum(self._shares.values())
            self._bar.update(self._task, completed=completed, description=count + Path(file).name[-40:])
