"""Detection on audio that is handed over a chunk at a time."""

import weakref
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from threading import Thread
from typing import Any

from numpy.typing import ArrayLike, NDArray

from earwitness.audio.arrays import as_array
from earwitness.core.records import Event
from earwitness.errors import AudioError

Follow = Callable[[Iterator[ArrayLike]], Iterator[Event]]
Chunks = SimpleQueue[NDArray[Any] | None]
Answers = SimpleQueue[list[Event] | Exception]


class Stream:
    """The offline detector runs on a thread that reads what is fed, so both find the very same events."""

    def __init__(self, follow: Follow) -> None:
        self._chunks = Chunks()
        self._answers = Answers()
        self._end = weakref.finalize(self, self._chunks.put, None)  # so that a stream that is dropped ends its thread
        self._end.atexit = False
        Thread(target=_work, args=(follow, self._chunks, self._answers), daemon=True).start()
        self._answer()

    def feed(self, chunk: ArrayLike) -> list[Event]:
        """The events that these samples settle. A chunk is (samples,) or (samples, channels), of any length."""
        if not self._end.alive:
            raise AudioError("the stream is closed")
        self._chunks.put(as_array(chunk).copy())
        return self._answer()

    def close(self) -> list[Event]:
        """The events that were still open."""
        if not self._end.alive:
            return []
        self._end()
        return self._answer()

    def _answer(self) -> list[Event]:
        answer = self._answers.get()
        if isinstance(answer, Exception):
            self._end()
            raise answer
        return answer


def _work(follow: Follow, chunks: Chunks, answers: Answers) -> None:
    """Answers each time that it needs more audio, and at the end."""
    events: list[Event] = []

    def fed() -> Iterator[ArrayLike]:
        while True:
            answers.put(events.copy())
            events.clear()
            if (chunk := chunks.get()) is None:
                return
            yield chunk

    try:
        for event in follow(fed()):
            events.append(event)
        answers.put(events)
    except Exception as error:
        answers.put(error)
