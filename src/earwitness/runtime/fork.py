"""Keeping ONNX Runtime usable in a forked child, which inherits its memory but none of its threads.

Two things would hang the child: a lock that another thread held inside a run, and freeing a session that has a
thread pool, which waits for those threads to end. So a fork waits for the runs in progress, and a child never frees
an inherited session that has threads.
"""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Condition
from weakref import WeakSet


class _Gate:
    """Lets any number of calls run at once, or one fork."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = Condition()
        self._calls = 0
        self._forks = 0

    @contextmanager
    def call(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: not self._forks)
            self._calls += 1
        try:
            yield
        finally:
            with self._changed:
                self._calls -= 1
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._forks += 1
            self._changed.wait_for(lambda: not self._calls)

    def open(self) -> None:
        with self._changed:
            self._forks -= 1
            self._changed.notify_all()


_gate = _Gate()
_threaded: WeakSet[object] = WeakSet()

no_fork = _gate.call


def never_free_in_a_child(session: object) -> None:
    _threaded.add(session)


def _in_child() -> None:
    _gate.reset()
    for session in _threaded:
        _leak(session)


def _leak(session: object) -> None:
    """A reference that no name holds outlasts garbage collection and the interpreter's exit."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_gate.close, after_in_parent=_gate.open, after_in_child=_in_child)
