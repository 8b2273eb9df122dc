"""Running work on threads without reading all of the input first."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache
from threading import Lock
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")
S = TypeVar("S")


def shared_pool(threads: int, purpose: str = "windows") -> Executor:
    """One pool per size, purpose and process: a pool inherited through a fork has no threads, and would hang."""
    return _pool(threads, purpose, os.getpid())


@cache
def _pool(threads: int, purpose: str, process: int) -> Executor:
    return ThreadPoolExecutor(threads, f"earwitness-{purpose}")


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


class Batcher(Generic[T, R]):
    """Runs together the items of one size that any threads have handed in by the time that their turn comes."""

    def __init__(
        self, run: Callable[[list[T]], Sequence[R]], size: Callable[[T], int], most: Callable[[int], int]
    ) -> None:
        """`most` gives the largest batch for items of a size."""
        self._run, self._size, self._most = run, size, most
        self._waiting: list[tuple[T, Future[R]]] = []
        self._lock = Lock()

    def __call__(self, items: Sequence[T]) -> list[R]:
        tickets = [(item, Future[R]()) for item in items]
        with self._lock:
            self._waiting += tickets
        for _ in tickets:
            shared_pool(1, "batches").submit(self._run_oldest)
        return [future.result() for _, future in tickets]

    def in_turn(self, work: Callable[[], S]) -> S:
        """Other work for the same processor. While it is queued, the batches behind it fill."""
        return shared_pool(1, "batches").submit(work).result()

    def _run_oldest(self) -> None:
        with self._lock:
            if not self._waiting:
                return
            size = self._size(self._waiting[0][0])
            batch = {future: item for item, future in self._waiting if self._size(item) == size}
            batch = dict(list(batch.items())[: self._most(size)])
            self._waiting = [ticket for ticket in self._waiting if ticket[1] not in batch]
        try:
            for future, result in zip(batch, self._run(list(batch.values())), strict=True):
                future.set_result(result)
        except Exception as error:
            for future in batch:
                if not future.done():
                    future.set_exception(error)
