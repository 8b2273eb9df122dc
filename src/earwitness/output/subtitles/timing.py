"""When each cue comes and goes."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from earwitness.core.intervals import subtract
from earwitness.output.subtitles.layout import Draft
from earwitness.output.subtitles.preset import Preset

EARLY_S, LATE_S = 0.25, 0.5  # how far a cue may leave its speech to keep a limit
LATE_SOUND_S = 2.0  # how long a sound may wait for a gap between existing cues
FLASH_S = 0.1


def timed(drafts: list[Draft], preset: Preset, duration: float) -> Iterator[Draft]:
    """Cues stay long enough to be read, as far as the next one allows. They overlap only where speakers do."""
    free = 0.0
    for index, draft in enumerate(drafts):
        after = drafts[index + 1] if index + 1 < len(drafts) else None
        talked_over = bool(after and after.speaker != draft.speaker and after.start < draft.end - LATE_S)
        latest = draft.end if talked_over else after.start - preset.gap if after else max(duration, draft.end)
        needed = _needed(draft, preset)
        start = max(free, draft.start - min(EARLY_S, max(0.0, draft.start + needed - latest)))
        if after:
            furthest = min(latest + LATE_S, duration - preset.shortest - preset.gap)
            latest = max(latest, *(start + n for n in (needed, preset.shortest, 0) if start + n <= furthest), start)
        end = min(max(draft.end, start + needed), latest)
        if after and latest - end < preset.shortest_blank - preset.gap:
            end = latest if latest - start <= preset.longest else end
        end = min(max(end, start + FLASH_S), start + preset.longest)
        free = start if talked_over else end + preset.gap
        yield replace(draft, start=start, end=end)


def _needed(draft: Draft, preset: Preset) -> float:
    reading = preset.reading_time(draft.text) + 0.002  # times are rounded to milliseconds
    return min(max(preset.shortest, reading), preset.longest)


def between(drafts: list[Draft], taken: list[tuple[float, float]], preset: Preset, duration: float) -> Iterator[Draft]:
    """Cues moved into the gaps that others leave. One with no gap near stays, and shows beside the other."""
    gaps = subtract([(0.0, duration)], ((start - preset.gap, end + preset.gap) for start, end in taken))
    free = -math.inf
    for draft in drafts:
        needed, start = _needed(draft, preset), max(free, draft.start)
        end = max(draft.end, start + needed) if start > draft.start else draft.end
        index = bisect_right(gaps, draft.start - LATE_S, key=lambda gap: gap[1])
        for first, stop in gaps[index : index + 8]:
            moved = max(first, free, min(draft.start, stop - needed))
            if stop - moved >= preset.shortest and -needed - LATE_S <= moved - draft.start <= LATE_SOUND_S:
                start, end = moved, min(stop, max(draft.end, moved + needed))
                break
        free = end + preset.gap
        yield replace(draft, start=start, end=min(end, start + preset.longest))
