"""A progress bar on stderr, if that is a terminal."""

import sys
from threading import Lock
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress


class ProgressBar:
    """It appears at its first `update`, which is a progress callback for the library."""

    def __init__(self, title: str = "") -> None:
        self._title = title[-40:]
        self._wanted = sys.stderr.isatty()
        self._bar: Progress | None = None
        self._lock = Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def update(self, done: float, total: float, title: str = "") -> None:
        with self._lock:
            if self._wanted:
                self._bar = self._bar or _started()
                task = self._bar.task_ids[0]
                self._bar.update(task, completed=done, total=total or None, description=title or self._title)

    def print(self, text: str) -> None:
        """To stdout. If that is the terminal too, the bar makes room."""
        with self._lock:
            bar = self._bar if sys.stdout.isatty() else None
            if bar:
                bar.stop()
            print(text, flush=True)
            if bar:
                bar.start()

    def stop(self) -> None:
        with self._lock:
            self._wanted = False
            if self._bar:
                self._bar.stop()


def _started() -> "Progress":
    from rich import console, progress  # slow to import

    bar = progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task("")
    bar.start()
    return bar
