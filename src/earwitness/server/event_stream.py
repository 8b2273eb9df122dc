"""An answer as server-sent events."""

import json
import logging
from collections.abc import Iterator
from queue import SimpleQueue
from threading import Thread
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import StreamingResponse

from earwitness.errors import EarwitnessError

Message = dict[str, Any]

log = logging.getLogger(__name__)


def event_stream(messages: Iterator[Message]) -> StreamingResponse:
    """A thread of its own makes the messages, so that a client that stops reading holds up no other request.

    A fault before the first message is raised here, and so gets its HTTP status.
    """
    queue: SimpleQueue[Message | Exception | None] = SimpleQueue()

    def produce() -> None:
        try:
            for message in messages:
                queue.put(message)
        except Exception as error:
            queue.put(error)
        queue.put(None)

    def lines(item: Message | Exception | None) -> Iterator[str]:
        while item is not None:
            message = _error_message(item) if isinstance(item, Exception) else item
            yield f"data: {json.dumps(message)}\n\n"
            item = queue.get()

    Thread(target=produce, daemon=True).start()
    first = queue.get()
    if isinstance(first, Exception):
        raise first
    return StreamingResponse(lines(first), media_type="text/event-stream")


def _error_message(error: Exception) -> Message:
    if isinstance(error, HTTPException):
        text = error.detail
    elif isinstance(error, EarwitnessError):
        text = str(error)
    else:
        log.error("a streamed answer failed", exc_info=error)
        text = "the server failed"
    return {"type": "error", "error": {"message": text}}
