"""`earwitness serve`."""

from typing import Annotated

import earwitness
from earwitness.asr.options import DecodingOptions
from earwitness.cli.flags import AudioFlags, DetectorFlags, SpeakerFlags, TranscriptFlags
from earwitness.core.option import Option


def serve(
    transcript: TranscriptFlags,
    decoding: DecodingOptions,
    speakers: SpeakerFlags,
    detector: DetectorFlags,
    audio: AudioFlags,
    host: Annotated[str, Option(metavar="ADDRESS", help="Anyone who reaches it may use it.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535)] = 8000,
    max_upload: Annotated[float, Option(metavar="MB", min=0.001, help="The largest upload.")] = 200,
    max_minutes: Annotated[float, Option(metavar="N", min=0.01, help="The longest recording.")] = 240,
) -> None:
    """Serve a drop-a-file review page, and an OpenAI-compatible /v1/audio/transcriptions."""
    from earwitness.server.app import Limits, run

    chosen = earwitness.Options(
        **transcript.keywords() | vars(decoding) | speakers.keywords() | detector.keywords() | vars(audio)
    )
    run(chosen, host, port, Limits(round(max_upload * 1e6), max_minutes * 60))
