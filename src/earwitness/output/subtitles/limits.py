"""The cues that break a preset's limits, for a person to shorten."""

from collections.abc import Iterator

from earwitness.core.writing import without_direction_marks
from earwitness.formats.cues import Subtitles, plain
from earwitness.output.subtitles.language import language_of
from earwitness.output.subtitles.preset import Preset

ROUNDING_S = 0.0011


def broken_limits(subtitles: Subtitles, preset: Preset, language: str | None) -> Iterator[tuple[int, float, str, str]]:
    """Each such cue's number, start, faults and text."""
    texts = [without_direction_marks(plain(cue.text, subtitles.format)) for cue in subtitles.cues]
    preset = preset.for_language(language_of(language, " ".join(texts)).code)
    reached = 0
    for number, (cue, text) in enumerate(zip(subtitles.cues, texts, strict=True), 1):
        shown = (cue.end - cue.start) / 1000
        lines = text.split("\n")
        reading = preset.reading_time(text)
        faults = {
            "a line is too long": max(map(preset.width, lines)) > preset.line + 1e-6,
            f"{len(lines)} lines": len(lines) > preset.lines,
            f"too short at {shown:.2f} s": shown < preset.shortest - ROUNDING_S,
            f"too long at {shown:.2f} s": shown > preset.longest + ROUNDING_S,
            f"{shown:.2f} s for {reading:.2f} s of reading": shown < reading - ROUNDING_S,
            "overlaps an earlier cue": cue.start < reached,
        }
        reached = max(reached, cue.end)
        if found := [fault for fault, broken in faults.items() if broken]:
            yield number, cue.start / 1000, "; ".join(found), " ".join(lines)
