"""Many recordings through one job. A bad one becomes a Failure and the rest go on."""

import logging
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from os import PathLike, fspath
from threading import Event

from earwitness.audio import Progress, Recording
from earwitness.core.records import Failure
from earwitness.core.threads import ordered_map
from earwitness.errors import AudioError, FormatError, OptionError
from earwitness.merge.result import Result
from earwitness.pipeline.channels import analyse_channels

Job = Callable[[Recording, Progress], Result]

log = logging.getLogger(__name__)


def failure(file: str, error: Exception) -> Failure:
    """Not even a fault of ours may cost the user the rest of a long batch."""
    if isinstance(error, AudioError | FormatError):
        return Failure(file, str(error))
    log.debug("unexpected failure on %s", file, exc_info=error)
    return Failure(file, " ".join(f"unexpected {type(error).__name__}: {error}".split()))


def run(
    job: Job,
    inputs: Iterable[str | PathLike[str] | Failure],
    *,
    track: int | None = None,
    split: bool = False,
    side_by_side: int = 1,
    progress: Callable[[str, float], None] | None = None,
) -> Iterator[Result | Failure]:
    """Outcomes in the order of the inputs. `progress` is told a file's name and the share of it that is read.

    With `split`, the job runs on each channel.
    """
    if isinstance(inputs, str):
        raise OptionError("expected a list of files: put a single one in brackets")
    abandoned = Event()

    def attempt(given: str | PathLike[str] | Failure) -> Result | Failure:
        if isinstance(given, Failure):
            return given
        item = fspath(given)

        def report(done: float, stated: float) -> None:
            if abandoned.is_set():
                raise CancelledError
            if progress and stated:
                progress(item, min(1.0, done / stated))

        try:
            if split:
                return analyse_channels(lambda recording: job(recording, report), item, track=track)
            return job(Recording(item, track=track), report)
        except Exception as error:
            return failure(item, error)

    if side_by_side == 1:
        yield from map(attempt, inputs)
        return
    pool = ThreadPoolExecutor(side_by_side, "earwitness-file")
    try:
        yield from ordered_map(pool, attempt, inputs, 4 * side_by_side)
    finally:
        abandoned.set()
        pool.shutdown(wait=False)
