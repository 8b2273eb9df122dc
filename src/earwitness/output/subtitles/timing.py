"""When each cue comes and goes."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from earwitness.core.intervals import subtract
from earwitness.output.subtitles.layout import Draft
from earwitness.output.subtitles.preset import Preset

# How far a cue may leave its speech to keep a limit.
EARLY_S = 0.25
LATE_S = 0.5

LATE_SOUND_S = 2.0  # how long a sound may wait for a gap between existing cues
GAPS_TRIED = 8
FLASH_S = 0.1


def timed(drafts: list[Draft], preset: Preset, duration: float) -> Iterator[Draft]:
    """Cues stay long enough to be read, as far as the next one allows. They overlap only where speakers do."""
    free = 0.0  # when the screen is
    for draft, after in zip(drafts, [*drafts[1:], None], strict=False):
        is_talked_over = after is not None and after.speaker != draft.speaker and after.start < draft.end - LATE_S
        if after is None:
            latest = max(duration, draft.end)
        elif is_talked_over:
            latest = draft.end
        else:
            latest = after.start - preset.gap
        needed = _needed(draft, preset)
        lacking = max(0.0, draft.start + needed - latest)
        start = max(free, draft.start - min(EARLY_S, lacking))
        if after:
            latest = _delaying_the_next(start, latest, needed, preset, duration)
        end = min(max(draft.end, start + needed), latest)
        leaves_brief_blank = after is not None and latest - end < preset.shortest_blank - preset.gap
        if leaves_brief_blank and latest - start <= preset.longest:
            end = latest
        end = min(max(end, start + FLASH_S), start + preset.longest)
        free = start if is_talked_over else end + preset.gap
        yield replace(draft, start=start, end=end)


def _delaying_the_next(start: float, latest: float, needed: float, preset: Preset, duration: float) -> float:
    """The latest end, if the next cue may wait a little: for this one to be read, or at least to be seen."""
    furthest = min(latest + LATE_S, duration - preset.shortest - preset.gap)
    for length in (needed, preset.shortest):
        if start + length <= furthest:
            return max(latest, start + length)
    return max(latest, start)


def _needed(draft: Draft, preset: Preset) -> float:
    reading = preset.reading_time(draft.text) + 0.002  # times are rounded to milliseconds
    return min(max(preset.shortest, reading), preset.longest)


def between(drafts: list[Draft], taken: list[tuple[float, float]], preset: Preset, duration: float) -> Iterator[Draft]:
    """Cues moved into the gaps that others leave. One with no gap near stays, and shows beside the other."""
    gaps = subtract([(0.0, duration)], ((start - preset.gap, end + preset.gap) for start, end in taken))
    free = -math.inf
    for draft in drafts:
        needed = _needed(draft, preset)
        start = max(free, draft.start)
        end = max(draft.end, start + needed) if start > draft.start else draft.end
        nearest = bisect_right(gaps, draft.start - LATE_S, key=lambda gap: gap[1])
        for gap_start, gap_end in gaps[nearest : nearest + GAPS_TRIED]:
            moved = max(gap_start, free, min(draft.start, gap_end - needed))
            is_near = -needed - LATE_S <= moved - draft.start <= LATE_SOUND_S
            if is_near and gap_end - moved >= preset.shortest:
                start = moved
                end = min(gap_end, max(draft.end, moved + needed))
                break
        free = end + preset.gap
        yield replace(draft, start=start, end=min(end, start + preset.longest))
