"""Running work on threads without reading all of the input first."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def shared_pool(threads: int) -> Executor:
    """One pool per size and process: a pool inherited through a fork has no threads, and would hang."""
    return _pool(threads, os.getpid())


@cache
def _pool(threads: int, process: int) -> Executor:
    return ThreadPoolExecutor(threads, "earwitness")


def ordered_map(pool: Executor, function: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """Like `pool.map`, but at most `ahead` items are in flight."""
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
