"""Putting a recogniser's words into a result."""

import logging
from dataclasses import replace

from earwitness.asr.base import Transcription
from earwitness.core.filters import EventFilter
from earwitness.core.records import within
from earwitness.errors import FormatError
from earwitness.merge.result import Result
from earwitness.merge.sounds import unite

NAMED_SPANS = 5
LATE_S = 1.0  # how far past the audio's end a word may start

log = logging.getLogger(__name__)


def add_words(result: Result, transcription: Transcription, event_filter: EventFilter) -> Result:
    """The result with these words, and with the sounds that their text names."""
    words, end, warnings = transcription.words, result.duration, result.warnings
    if late := [word for word in words if word.start > end + LATE_S]:
        fault = f"the words run to {late[-1].end:.1f} s, but the audio ends at {end:.1f} s"
        if 4 * len(late) > len(words):
            raise FormatError(f"{fault}: is this its transcript, and are the times in seconds?")
        warnings = [*warnings, fault]
        log.warning("%s: %s", result.file, fault)
    return replace(
        result,
        words=[word if word.end <= end else replace(word, start=min(word.start, end), end=end) for word in words],
        events=unite(result.events, event_filter(within(transcription.marked, end)), scored=False),
        language=transcription.language,
        subtitles=transcription.subtitles,
        untranscribed=[(start, min(stop, end)) for start, stop in transcription.untranscribed],
        warnings=warnings,
        models={role: name for role, name in result.models.items() if role != "recogniser"},
    )


def warn_of_untranscribed(result: Result) -> None:
    spans = [f"{start:.1f}-{end:.1f} s" for start, end in result.untranscribed]
    if len(spans) > NAMED_SPANS:
        spans[NAMED_SPANS:] = [f"and {len(spans) - NAMED_SPANS} more"]
    if spans:
        log.warning("%s: speech without words at %s", result.file or "the audio", ", ".join(spans))
