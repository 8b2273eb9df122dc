"""The cues that break a preset's limits, for a person to shorten."""

from collections.abc import Iterator

from earwitness.formats.cues import Subtitles, plain
from earwitness.output.subtitles.preset import Preset


def broken_limits(subtitles: Subtitles, preset: Preset) -> Iterator[tuple[int, float, str, str]]:
    """Each such cue's number, start, faults and text."""
    reached = 0
    for number, cue in enumerate(subtitles.cues, 1):
        text, shown = plain(cue.text, subtitles.format), (cue.end - cue.start) / 1000
        lines, reading = text.split("\n"), preset.reading_time(text)
        faults = {
            "a line is too long": max(map(preset.width, lines)) > preset.line + 1e-6,
            f"{len(lines)} lines": len(lines) > preset.lines,
            f"too short at {shown:.2f} s": shown < preset.shortest - 0.0011,
            f"too long at {shown:.2f} s": shown > preset.longest + 0.0011,
            f"{shown:.2f} s for {reading:.2f} s of reading": shown < reading - 0.0011,
            "overlaps an earlier cue": cue.start < reached,
        }
        reached = max(reached, cue.end)
        if found := [fault for fault, broken in faults.items() if broken]:
            yield number, cue.start / 1000, "; ".join(found), " ".join(lines)
