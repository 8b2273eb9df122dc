"""Cutting excerpts out of a recording."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from earwitness.audio.original import Original
from earwitness.curate.selection import excerpts
from earwitness.errors import AudioError
from earwitness.merge.result import Result


def cut_clips(result: Result, audio: Path, spans: list[tuple[float, float]], stem: Path) -> Iterator[Result]:
    """Write each span as `stem_START-END.wav`, in milliseconds, and give its own result. The spans are in order."""
    original = Original(audio, result.track)
    for (start, end), excerpt in zip(spans, excerpts(result, spans), strict=True):
        path = Path(f"{stem}_{round(1000 * start):08d}-{round(1000 * end):08d}.wav")
        original.skip_to(first := round(start * original.rate))
        if original.position < first:
            raise AudioError(f"the audio ends before {start:.1f} s: it has changed since the results were saved")
        original.save(path, original.until(round(end * original.rate)))
        yield (replace(excerpt, file=str(path)))
