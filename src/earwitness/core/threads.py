"""Running work on threads without reading all of the input first."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache
from threading import Lock
from typing import Any, Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")
K = TypeVar("K")
S = TypeVar("S")


class ProcessLocal(Generic[T]):
    """A value that each process makes for itself.

    A pool that is inherited through a fork has no threads, and an inherited lock may never be released. Neither can
    be pickled.
    """

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[int, T] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return ProcessLocal, (self._make,)

    def get(self) -> T:
        process = os.getpid()
        if process not in self._values:
            self._values.setdefault(process, self._make())  # of two threads that race, the first wins
        return self._values[process]


class ProcessLock:
    """A lock between threads that is free in a forked child and in an unpickled copy."""

    def __init__(self) -> None:
        self._lock = ProcessLocal(Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return ProcessLock, ()

    def __enter__(self) -> None:
        self._lock.get().acquire()

    def __exit__(self, *_error: object) -> None:
        self._lock.get().release()


def shared_pool(threads: int, purpose: str = "windows") -> Executor:
    """One pool for each size, purpose and process."""
    return _pool(threads, purpose).get()


@cache
def _pool(threads: int, purpose: str) -> ProcessLocal[Executor]:
    return ProcessLocal(lambda: ThreadPoolExecutor(threads, f"earwitness-{purpose}"))


def ordered_map(pool: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """Like `pool.map`, but at most `ahead` items are in flight."""
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            while pending and (len(pending) >= ahead or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


class _Queue(Generic[T, R]):
    def __init__(self) -> None:
        self.waiting: dict[Future[R], T] = {}
        self.lock = Lock()
        self.worker = ThreadPoolExecutor(1, "earwitness-batches")


class Batcher(Generic[T, R, K]):
    """Runs together the items of one size that any threads have handed in by the time that their turn comes.

    Each batcher has a thread of its own, so one model never waits for another.
    """

    def __init__(self, run: Callable[[list[T]], Sequence[R]], size: Callable[[T], K], most: Callable[[K], int]) -> None:
        """`most` gives the largest batch for items of a size."""
        self._run = run
        self._size = size
        self._most = most
        self._queue: ProcessLocal[_Queue[T, R]] = ProcessLocal(_Queue)

    def __call__(self, items: Sequence[T]) -> list[R]:
        queue = self._queue.get()
        tickets = {Future[R](): item for item in items}
        with queue.lock:
            queue.waiting |= tickets
        for _ in tickets:
            queue.worker.submit(self._run_oldest)
        return [future.result() for future in tickets]

    def in_turn(self, work: Callable[[], S]) -> S:
        """Other work for the same model. While it is queued, the batches behind it fill."""
        return self._queue.get().worker.submit(work).result()

    def _take_oldest(self) -> dict[Future[R], T]:
        """The item that has waited longest, with as many others of its size as a batch holds."""
        queue = self._queue.get()
        with queue.lock:
            if not queue.waiting:
                return {}
            size = self._size(next(iter(queue.waiting.values())))
            alike = [future for future, item in queue.waiting.items() if self._size(item) == size]
            return {future: queue.waiting.pop(future) for future in alike[: self._most(size)]}

    def _run_oldest(self) -> None:
        batch = self._take_oldest()
        if not batch:
            return
        try:
            for future, result in zip(batch, self._run(list(batch.values())), strict=True):
                future.set_result(result)
        except Exception as error:
            for future in batch:
                if not future.done():
                    future.set_exception(error)
