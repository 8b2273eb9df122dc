"""Cutting excerpts out of a recording."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from earwitness.audio.original import Original
from earwitness.errors import AudioError
from earwitness.files.fingerprint import fingerprint
from earwitness.files.output_names import milliseconds
from earwitness.merge.excerpt import Excerpts
from earwitness.merge.result import Result
from earwitness.output.recordings import find_recording


def cut_clips(result: Result, near: Path | None, spans: list[tuple[float, float]], stem: Path) -> Iterator[Result]:
    """Write each span as `stem_START-END.wav`, in the file's milliseconds, and give its own result.

    The spans are in order. The recording is also looked for from the folder `near`.
    """
    audio = find_recording(result, near)
    if audio is None:
        raise AudioError("no such file")
    offset = result.offset or 0.0
    original = Original(audio, result.track, offset=offset)
    excerpts = Excerpts(result.words or [], result.events)
    for start, end in spans:
        path = Path(f"{stem}_{milliseconds(offset + start)}-{milliseconds(offset + end)}.wav")
        first = round(start * original.rate)
        original.skip_to(first)
        if original.position < first:
            raise AudioError(f"the audio ends before {start:.1f} s: it has changed since the results were saved")
        original.save(path, original.until(round(end * original.rate)))
        source = {"file": result.file, "start": round(offset + start, 3), "end": round(offset + end, 3)}
        yield replace(
            result,
            file=str(path),
            fingerprint=fingerprint(path),
            offset=None,
            duration=round(end - start, 3),
            events=excerpts.events(start, end),
            words=None if result.words is None else excerpts.words(start, end),
            track=0,
            subtitles=None,
            more=_inherited(result.more) | {"source": source},
        )


def _inherited(more: dict[str, Any]) -> dict[str, Any]:
    """A manifest's `text` and `source` are the whole recording's, not the clip's."""
    return {f"input_{key}" if key in ("text", "source") else key: value for key, value in more.items()}
