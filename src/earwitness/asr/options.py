"""How speech is turned into words. Each field is an option of `transcribe` and `serve`, and is noted in results."""

from dataclasses import dataclass
from typing import Annotated

from earwitness.core.option import Option


@dataclass(frozen=True, kw_only=True)
class DecodingOptions:
    language: Annotated[str | None, Option(metavar="CODE", help="Such as en or zh. Default: detect it.")] = None
    vad: Annotated[bool, Option(help="Let Whisper hear only what is speech.")] = True
