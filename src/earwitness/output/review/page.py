"""One self-contained HTML page for a recording."""

import io
import logging
from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from earwitness.audio import Recording
from earwitness.audio.writer import write_audio
from earwitness.core.class_names import phrase
from earwitness.core.records import SAMPLE_RATE, Event, Floats, is_vocal
from earwitness.core.writing import ends_sentence
from earwitness.merge.duplicates import clean
from earwitness.merge.result import Result
from earwitness.merge.transcript import Tag, pieces
from earwitness.merge.turns import turns
from earwitness.output.recordings import as_heard
from earwitness.output.subtitles.compose import drafts
from earwitness.output.subtitles.preset import load_preset

PEAKS_PER_S = 50
BIT_RATE = 32_000  # MP3, which every browser plays: 19 MB of page an hour
PARAGRAPH, LONGEST_PARAGRAPH, PARAGRAPH_PAUSE_S = 40, 150, 2.5

log = logging.getLogger(__name__)


@cache
def template(name: str) -> jinja2.Template:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("earwitness.output.review", "pages"), autoescape=True
    ).get_template(name)


def write_page(result: Result, audio: Path | None) -> str:
    if audio is None:
        log.warning("%s: the recording was not found, so its page has no sound or waveform", result.file)
    sound, peaks = _listening_copy(as_heard(result, audio)) if audio else (b"", b"")
    in_lanes = sorted(result.events, key=lambda event: (not is_vocal(event), event["label"]))
    labels = list(dict.fromkeys(event["label"] for event in in_lanes))
    data = {
        "duration": result.duration,
        "classes": labels,
        "events": [
            [e["label"], e["start"], e["end"], e["prob"], str(e.get("caption") or phrase(e["label"])), _whose(e)]
            for e in sorted(result.events, key=lambda event: event["start"])
        ],
        "paragraphs": list(_paragraphs(result)),
        "cues": [
            [c.start, c.end, c.text]
            for c in drafts(result.words or [], [], load_preset(), result.duration, result.language)
        ],
        "peaksPerSecond": PEAKS_PER_S,
        "peaks": b64encode(peaks).decode(),
    }
    facts = [result.language, *result.models.values()]
    return template("review.html").render(
        name=Path(result.file or "recording").name,
        facts=[fact for fact in facts if fact],
        warnings=result.warnings,
        data=data,
        sound=b64encode(sound).decode(),
    )


def _whose(event: Event) -> str | None:
    return event.get("speaker", f"ch. {event['channel']}" if "channel" in event else None)


def _listening_copy(recording: Recording) -> tuple[bytes, bytes]:
    """The audio as the detector heard it, and its peaks from 0 to 255."""
    peaks = [np.zeros(1, np.float32)[:0]]

    def measured() -> Iterator[Floats]:
        held, step = np.zeros(0, np.float32), SAMPLE_RATE // PEAKS_PER_S
        for block in recording:
            held = np.concatenate([held, block])
            whole = len(held) // step * step
            peaks.append(np.abs(held[:whole]).reshape(-1, step).max(axis=1, initial=0))
            held = held[whole:]
            yield block

    sound = io.BytesIO()
    fast = {"compression_level": "7"}
    write_audio(sound, measured(), SAMPLE_RATE, container="mp3", codec="mp3", bit_rate=BIT_RATE, options=fast)
    heights = np.concatenate(peaks)
    heights = (heights / heights.max(initial=1e-4)) ** 0.6  # so that a breath shows beside speech
    return sound.getvalue(), (255 * heights).astype(np.uint8).tobytes()


def _paragraphs(result: Result) -> Iterator[dict[str, Any]]:
    """An item is [space, text, start, end] for a word. A tag adds its class and probability."""
    if not result.words:
        return
    for turn in turns(result.words, result.events):
        items: list[list[Any]] = []
        speaker, said, reached = turn.speaker, "", 0.0
        for space, piece in pieces(turn.words, clean(turn.words, turn.events)):
            start = piece.sound.start if isinstance(piece, Tag) else piece.start
            closes = isinstance(piece, Tag) and piece.kind == "close"
            full = len(items) >= (PARAGRAPH if ends_sentence(said) else LONGEST_PARAGRAPH)
            if items and not closes and (full or (said and start - reached >= PARAGRAPH_PAUSE_S)):
                yield {"speaker": speaker, "items": items}
                items, speaker, said = [], None, ""
            if isinstance(piece, Tag):
                items.append([space, piece.spelled(), start, piece.sound.end, piece.sound.label, piece.sound.prob])
            else:
                items.append([space, piece.text, start, piece.end])
                said, reached = piece.text, piece.end
        if items:
            yield {"speaker": speaker, "items": items}
