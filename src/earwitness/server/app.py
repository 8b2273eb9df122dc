"""The HTTP interface: a drop-a-file page, and OpenAI's transcription endpoint."""

import ipaddress
import logging
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Annotated, Any, Literal, cast

import python_multipart  # noqa: F401  FastAPI would miss it only at the first route
import uvicorn
from fastapi import FastAPI, Form, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse
from starlette.exceptions import HTTPException

from earwitness.audio import Recording
from earwitness.audio.container import check_self_contained
from earwitness.detect.detector import Detector
from earwitness.errors import EarwitnessError, ModelError
from earwitness.merge.result import Result
from earwitness.output.review.page import template, write_page
from earwitness.output.subtitles.compose import drafts
from earwitness.output.subtitles.preset import load_preset
from earwitness.output.subtitles.units import worth_a_cue
from earwitness.output.writers import Export
from earwitness.pipeline.options import Options
from earwitness.pipeline.pipeline import Pipeline, spelling_for
from earwitness.server.guard import Guard, error_response

ResponseFormat = Literal["json", "text", "srt", "vtt", "verbose_json"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Limits:
    bytes: int
    seconds: float


def run(options: Options, host: str, port: int, limits: Limits) -> None:
    with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        address, port = listener.getsockname()[:2]
        local = ipaddress.ip_address(address).is_loopback
        if not local:
            log.warning("there is no login: anyone who reaches %s can use this server", host)
        app = create_app(options, limits, local)
        log.info("listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


def create_app(options: Options, limits: Limits, local: bool) -> FastAPI:
    """Whisper is loaded by the first request that needs it. Recordings are worked on one at a time."""
    spelling = spelling_for(options)
    without_words = Pipeline(replace(options, command="detect", captions=False))
    detector = cast(Detector, without_words.finder)
    app = FastAPI(title="earwitness", version=version("earwitness"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, most_bytes=limits.bytes, local=local)
    for kind in (EarwitnessError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _on_error)
    busy = Lock()

    def check_length(done: float, stated: float) -> None:
        if max(done, stated) > limits.seconds:
            raise HTTPException(413, f"the recording is over the limit of {limits.seconds / 60:g} minutes")

    def analyse(path: Path, words: bool, language: str | None = None) -> Result:
        check_length(0, Recording(path, track=options.track).stated_duration)
        with busy:
            pipeline = without_words
            if words:
                pipeline = Pipeline(replace(options, language=language or options.language), detector, spelling)
            return pipeline.process(path, progress=check_length)

    @app.get("/", response_class=HTMLResponse)
    def home() -> str:
        return template("upload.html").render(megabytes=f"{limits.bytes / 1e6:g}")

    @app.post("/review", response_class=HTMLResponse)
    def review(file: UploadFile, words: Annotated[bool, Form()] = True) -> str:
        with _on_disk(file) as path:
            return write_page(replace(analyse(path, words), file=file.filename), path)

    @app.get("/v1/models")
    def models() -> dict[str, Any]:
        return {"object": "list", "data": [{"id": "earwitness", "object": "model", "created": 0, "owned_by": "local"}]}

    @app.post("/v1/audio/transcriptions")
    def transcriptions(
        file: UploadFile,
        language: Annotated[str | None, Form()] = None,
        response_format: Annotated[ResponseFormat, Form()] = "json",
        stream: Annotated[bool, Form()] = False,
    ) -> Response:
        if stream:
            raise HTTPException(400, "stream is not supported")
        with _on_disk(file) as path:
            result = analyse(path, True, language or None)
        if response_format == "json":
            return JSONResponse({"text": result.transcript})
        if response_format == "verbose_json":
            return JSONResponse(_verbose(result))
        return PlainTextResponse(Export(result).text("txt" if response_format == "text" else response_format))

    return app


@contextmanager
def _on_disk(upload: UploadFile) -> Iterator[Path]:
    with TemporaryDirectory(prefix="earwitness-") as folder:
        path = Path(folder, "upload")
        with path.open("wb") as copy:
            shutil.copyfileobj(upload.file, copy)
        check_self_contained(path)  # a playlist could open the server's own files
        yield path


def _verbose(result: Result) -> dict[str, Any]:
    """Segments are the subtitles' cues. Whisper's own measures of a segment are not kept, and so are left out."""
    preset, words = load_preset(), result.words or []
    cues = drafts(words, worth_a_cue(result.events, preset), preset, result.duration)
    return {
        "task": "transcribe",
        "language": result.language or "",
        "duration": result.duration,
        "text": result.transcript,
        "words": [word.to_dict() for word in words],
        "segments": [
            {"id": index, "start": round(cue.start, 3), "end": round(cue.end, 3), "text": cue.text.replace("\n", " ")}
            for index, cue in enumerate(cues)
        ],
        "events": result.events,
    }


def _on_error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_response(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        return error_response(400, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()))
    return error_response(500 if isinstance(error, ModelError) else 400, str(error))
