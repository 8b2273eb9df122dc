"""Turning away uploads that are too large, and requests made by other sites' pages."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

FORM_BYTES = 4096  # what a form adds to its file


def error_response(status: int, message: str) -> JSONResponse:
    """In the shape that OpenAI's clients read."""
    kind = "invalid_request_error" if status < 500 else "server_error"
    return JSONResponse({"error": {"message": message, "type": kind, "param": None, "code": None}}, status)


class Guard:
    def __init__(self, app: ASGIApp, most_bytes: int, local: bool) -> None:
        self._app, self._most_bytes, self._local = app, most_bytes, local

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, received = Headers(scope=scope), 0
        host = headers.get("host", "")
        if (self._local and not _is_loopback(host)) or headers.get("origin", host).rpartition("//")[2] != host:
            return await error_response(403, "requests for or from another site are refused")(scope, receive, send)

        async def counted() -> Message:
            nonlocal received
            self._check_size(int(headers.get("content-length", 0)))
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        return await self._app(scope, counted, send)

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes + FORM_BYTES:
            raise HTTPException(413, f"the upload is over the limit of {self._most_bytes / 1e6:g} MB")


def _is_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
