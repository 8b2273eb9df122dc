"""Results in the shapes of OpenAI's audio API."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from math import log
from statistics import fmean
from typing import Any

from earwitness.core.intervals import OverlapIndex
from earwitness.core.languages import language_name
from earwitness.core.records import Event, Word
from earwitness.core.writing import needs_space, without_direction_marks
from earwitness.formats.cues import plain
from earwitness.merge.result import Result
from earwitness.output.subtitles.compose import compose
from earwitness.output.subtitles.preset import load_preset

LEAST_PROB = 0.001  # a word's probability is rounded, and may be 0

TokenIds = Callable[[str], list[int]]


def model_record(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "local"}


def verbose(result: Result, task: str, granularities: Sequence[str], token_ids: TokenIds) -> dict[str, Any]:
    """Segments are always given, and words unless `granularities` asks only for segments."""
    record: dict[str, Any] = {
        "task": task,
        "language": language_name(result.language or ""),
        "duration": result.duration,
        "text": result.transcript,
        "segments": _segments(result, token_ids),
        "events": result.events,
    }
    if not granularities or "word" in granularities:
        record["words"] = [word.to_dict() for word in result.words or []]
    return record


def text_events(results: Iterable[Result]) -> Iterator[dict[str, Any]]:
    """The events of a streamed answer, from ever more complete results.

    A delta has the tags of the sounds that had ended when it was sent. The last event has the whole transcript.
    """
    sent_text = ""
    sent_words = 0
    sent_events: list[Event] = []
    transcript = ""
    for result in results:
        transcript = result.transcript
        words = result.words or []
        if transcript.startswith(sent_text):
            delta = transcript[len(sent_text) :]
        else:  # a sound that has only now ended began under words that are sent already
            fresh = [event for event in result.events if event not in sent_events]
            delta = replace(result, words=words[sent_words:], events=fresh).transcript
            if delta and needs_space(sent_text, delta):
                delta = " " + delta
        if delta:
            yield {"type": "transcript.text.delta", "delta": delta}
        sent_text += delta
        sent_words = len(words)
        sent_events = result.events
    yield {"type": "transcript.text.done", "text": transcript}


def _segments(result: Result, token_ids: TokenIds) -> list[dict[str, Any]]:
    """The subtitles' cues, so that sounds have segments too."""
    words = result.words or []
    index = OverlapIndex(((word.start + word.end) / 2,) * 2 for word in words)
    segments = []
    for number, cue in enumerate(compose(result, load_preset()).cues):
        start, end = cue.start / 1000, cue.end / 1000
        spoken = [words[at] for at in index.overlapping(start, end)]
        text = without_direction_marks(plain(cue.text, "vtt")).replace("\n", " ")
        data = text.encode()
        segments.append(
            {
                "id": number,
                "seek": 0,
                "start": start,
                "end": end,
                "text": text,
                "tokens": token_ids(" " + text),
                "temperature": 0.0,
                "avg_logprob": _mean_log_prob(spoken),
                "compression_ratio": round(len(data) / len(zlib.compress(data)), 3),
                "no_speech_prob": 0.0 if spoken else 1.0,
            }
        )
    return segments


def _mean_log_prob(words: Sequence[Word]) -> float:
    logs = [log(max(word.prob, LEAST_PROB)) for word in words if word.prob is not None]
    return round(fmean(logs), 3) if logs else 0.0
