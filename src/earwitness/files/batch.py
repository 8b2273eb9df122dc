"""Many inputs through one function. A bad one becomes a Failure and the rest go on."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Event, Lock
from typing import TypeVar

from earwitness.core.records import Failure, Input, Progress
from earwitness.core.threads import ordered_map
from earwitness.errors import AudioError, FormatError, OptionError

R = TypeVar("R")

log = logging.getLogger(__name__)


def as_inputs(given: Iterable[str | os.PathLike[str] | Input | Failure]) -> Iterator[Input | Failure]:
    if isinstance(given, str | os.PathLike):
        raise OptionError("expected a list of files: put a single one in brackets")
    return (item if isinstance(item, Input | Failure) else Input(os.fspath(item)) for item in given)


def failure(item: Input, error: Exception | str) -> Failure:
    """Not even a fault of ours may cost the user the rest of a long batch."""
    cause = str(error)
    if not isinstance(error, AudioError | FormatError | str):
        log.debug("unexpected failure on %s", item.file, exc_info=error)
        cause = " ".join(f"unexpected {type(error).__name__}: {error}".split())
    part = {} if item.offset is None else {"offset": item.offset}
    return Failure(item.file, cause, part | (item.more or {}))


def process_all(
    process: Callable[[Input, Progress], R],
    inputs: Iterable[Input | Failure],
    concurrency: int = 1,
    progress: Callable[[float], None] | None = None,
) -> Iterator[R | Failure]:
    """Outcomes in the order of the inputs. `progress` is told how many inputs are read, fractions included."""
    abandoned, lock = Event(), Lock()
    read = 0.0

    def advance(share: float) -> None:
        nonlocal read
        if progress:
            with lock:
                read += share
                progress(read)

    def attempt(item: Input | Failure) -> R | Failure:
        counted = 0.0

        def report(done: float, stated: float) -> None:
            nonlocal counted
            if abandoned.is_set():
                raise CancelledError
            share = min(1.0, done / stated) if stated else 0.0
            if share > counted:
                advance(share - counted)
                counted = share

        outcome: R | Failure
        if isinstance(item, Failure):
            outcome = item
        else:
            try:
                outcome = process(item, report)
            except Exception as error:
                outcome = failure(item, error)
        advance(1 - counted)
        return outcome

    if concurrency == 1:
        yield from map(attempt, inputs)
        return
    pool = ThreadPoolExecutor(concurrency, "earwitness-file")
    try:
        yield from ordered_map(pool, attempt, inputs, 4 * concurrency)
    finally:
        abandoned.set()
        pool.shutdown(wait=False)
