"""How speech is turned into words. Each field is an option of `transcribe` and `serve`, and is noted in results."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from earwitness.core.option import Option

WIDEST_BEAM = 16


@dataclass(frozen=True, kw_only=True)
class DecodingOptions:
    language: Annotated[
        str | None,
        Option(metavar="CODES", help="Such as en, german or zh-Hant, or candidates: en,de. Default: detect it."),
    ] = None
    vad: Annotated[bool, Option(help="Let Whisper hear only what is speech.")] = True
    beam: Annotated[
        int | None,
        Option(min=1, max=WIDEST_BEAM, metavar="N", help="1 is greedy. Default: 5, only where greedy is unsure."),
    ] = None
    prompt: Annotated[str | None, Option(metavar="TEXT", help="Text whose spelling and manner to follow.")] = None
    hotwords: Annotated[Sequence[str] | None, Option(metavar="A,B", help="Names and terms to expect.")] = None
    translate: Annotated[bool, Option("--translate", help="Write the words in English.")] = False
    verbatim: Annotated[bool, Option("--verbatim", help="Keep fillers and false starts.")] = False
