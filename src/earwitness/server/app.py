"""The HTTP interface: a drop-a-file page, and OpenAI's audio endpoints."""

import ipaddress
import logging
import shutil
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import python_multipart  # noqa: F401  FastAPI would miss it only at the first route
import uvicorn
from fastapi import FastAPI, Form, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse
from starlette.exceptions import HTTPException

from earwitness.audio import Recording
from earwitness.audio.container import check_self_contained
from earwitness.core.records import Input
from earwitness.detect.detector import Detector
from earwitness.errors import EarwitnessError, ModelError, OptionError
from earwitness.merge.result import Result
from earwitness.output.review.page import template, write_page
from earwitness.output.writers import Export
from earwitness.pipeline.options import Options
from earwitness.pipeline.pipeline import Pipeline, spelling_for
from earwitness.pipeline.transcripts import GivenFiles
from earwitness.server import openai_shapes
from earwitness.server.event_stream import event_stream
from earwitness.server.guard import Guard, error_response

if TYPE_CHECKING:
    from earwitness.asr.whisper import WhisperRecogniser

ResponseFormat = Literal["json", "text", "srt", "vtt", "verbose_json"]
Granularity = Literal["word", "segment"]
Speakers = Annotated[str | None, Form(pattern="^(auto|[0-9]+)$")]  # never a path, which would be one of the server's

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
    if options.rttm:
        raise OptionError("a list of turns is about one recording: send it with the request, as the field `turns`")
    events_only = replace(options, command="detect", captions=False, speakers=None, speaker_model=None, voices=None)
    without_words = Pipeline(events_only)
    detector = cast(Detector, without_words.finder)
    app = FastAPI(title="earwitness", version=version("earwitness"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, most_bytes=limits.bytes, local=local)
    for kind in (EarwitnessError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _on_error)
    busy = Lock()

    def check_length(done: float, stated: float) -> None:
        if max(done, stated) > limits.seconds:
            raise HTTPException(413, f"the recording is over the limit of {limits.seconds / 60:g} minutes")

    @contextmanager
    def checked(upload: UploadFile) -> Iterator[Path]:
        with _on_disk(upload) as path:
            check_length(0, Recording(path, track=options.track).stated_duration)
            yield path

    def with_words(audio: Path, turns: UploadFile | None = None, **chosen: Any) -> tuple[Pipeline, Input]:
        """A request's options come before the server's."""
        changes = {name: value for name, value in chosen.items() if value}
        if turns:
            changes["speakers"] = _saved(turns, audio.with_suffix(".rttm"))
        own = replace(options, **changes)
        given = GivenFiles(own, [str(audio)]).complete(Input(str(audio)))
        with busy:
            return Pipeline(own, detector, spelling), given

    def analyse(pipeline: Pipeline, item: Input) -> Result:
        with busy:
            return pipeline.process(item.file, turns=item.turns, progress=check_length)

    def gradually(upload: UploadFile, chosen: dict[str, Any]) -> Iterator[Result]:
        with checked(upload) as path:
            pipeline, item = with_words(path, **chosen)
            with busy:
                yield from pipeline.process_gradually(path, turns=item.turns, progress=check_length)

    def answer(upload: UploadFile, chosen: dict[str, Any], form: ResponseFormat, details: Sequence[str]) -> Response:
        with checked(upload) as path:
            pipeline, item = with_words(path, **chosen)
            result = analyse(pipeline, item)
        if form == "json":
            return JSONResponse({"text": result.transcript})
        if form == "verbose_json":
            task = "translate" if pipeline.options.translate else "transcribe"
            engine = cast("WhisperRecogniser", pipeline.recogniser).engine
            return JSONResponse(openai_shapes.verbose(result, task, details, engine.token_ids))
        return PlainTextResponse(Export(result).text("txt" if form == "text" else form))

    @app.get("/", response_class=HTMLResponse)
    def home() -> str:
        return template("upload.html").render(megabytes=f"{limits.bytes / 1e6:g}")

    @app.post("/review", response_class=HTMLResponse)
    def review(file: UploadFile, words: Annotated[bool, Form()] = True, speakers: Speakers = None) -> str:
        with checked(file) as path:
            pipeline, item = with_words(path, speakers=speakers) if words else (without_words, Input(str(path)))
            result = analyse(pipeline, item)
            return write_page(replace(result, file=file.filename), path)

    @app.get("/v1/models")
    def models() -> dict[str, Any]:
        return {"object": "list", "data": [openai_shapes.model_record("earwitness")]}

    @app.get("/v1/models/{name:path}")
    def model(name: str) -> dict[str, Any]:
        """The audio routes take any name, such as `whisper-1`, so every name exists."""
        return openai_shapes.model_record(name)

    @app.post("/v1/audio/transcriptions")
    def transcriptions(
        file: UploadFile,
        language: Annotated[str | None, Form()] = None,
        languages: Annotated[list[str] | None, Form(alias="languages[]")] = None,
        prompt: Annotated[str | None, Form()] = None,
        keywords: Annotated[list[str] | None, Form(alias="keywords[]")] = None,
        response_format: Annotated[ResponseFormat, Form()] = "json",
        granularities: Annotated[list[Granularity] | None, Form(alias="timestamp_granularities[]")] = None,
        stream: Annotated[bool, Form()] = False,
        speakers: Speakers = None,
        turns: UploadFile | None = None,
    ) -> Response:
        chosen: dict[str, Any] = {
            "language": language or ",".join(languages or []),
            "prompt": prompt,
            "hotwords": keywords,
        }
        chosen |= {"speakers": speakers, "turns": turns}
        if not stream:
            return answer(file, chosen, response_format, granularities or [])
        if response_format not in ("json", "text"):
            raise HTTPException(400, "stream needs the response_format json or text")
        return event_stream(openai_shapes.text_events(gradually(file, chosen)))

    @app.post("/v1/audio/translations")
    def translations(
        file: UploadFile,
        prompt: Annotated[str | None, Form()] = None,
        response_format: Annotated[ResponseFormat, Form()] = "json",
    ) -> Response:
        return answer(file, {"prompt": prompt, "translate": True}, response_format, [])

    return app


@contextmanager
def _on_disk(upload: UploadFile) -> Iterator[Path]:
    with TemporaryDirectory(prefix="earwitness-") as folder:
        path = _saved(upload, Path(folder, "upload"))
        check_self_contained(path)  # a playlist could open the server's own files
        yield path


def _saved(upload: UploadFile, path: Path) -> Path:
    with path.open("wb") as copy:
        shutil.copyfileobj(upload.file, copy)
    return path


def _on_error(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return error_response(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        return error_response(400, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()))
    return error_response(500 if isinstance(error, ModelError) else 400, str(error))
