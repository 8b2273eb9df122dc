"""A result's subtitles: laid out anew, sounds alone, or sounds added to the cues that it came with."""

import re
from dataclasses import replace
from itertools import groupby

from earwitness.core.class_names import known_class
from earwitness.core.intervals import OverlapIndex
from earwitness.core.records import Event, Word
from earwitness.formats.cue_parser import parse
from earwitness.formats.cues import Cue, Subtitles, escape, plain
from earwitness.merge.duplicates import clean
from earwitness.merge.result import Result
from earwitness.merge.turns import turns
from earwitness.output.subtitles.layout import Draft, lay_out
from earwitness.output.subtitles.preset import Preset
from earwitness.output.subtitles.timing import LATE_SOUND_S, between, timed
from earwitness.output.subtitles.units import units, worth_a_cue

_DESCRIPTION = re.compile(r"[(\[][^()\[\]]+[)\]]|^[A-Z ]+$", re.MULTILINE)


def drafts(words: list[Word], sounds: list[Event], preset: Preset, duration: float) -> list[Draft]:
    """Timed cues. A dash marks a change of speaker."""
    announced: set[int] = set()
    dashed = replace(
        preset, line=max(1, preset.line - 1), unspaced_line=preset.unspaced_line * (1 - 1 / preset.line) or 1
    )
    found = [
        replace(draft, speaker=turn.speaker)
        for turn in turns(words, sounds)
        for draft in lay_out(units(turn, preset, announced), dashed if turn.speaker else preset)
    ]
    found.sort(key=lambda draft: draft.start)
    for speaker, run in groupby((draft for draft in found if draft.has_words), lambda draft: draft.speaker):
        first = next(run)
        first.text = f"-{first.text}" if speaker else first.text
    return list(timed(found, preset, duration))


def compose(result: Result, preset: Preset, *, sounds_only: bool = False, reflow: bool = False) -> Subtitles:
    """In the format of the result's own subtitles if those are kept, else as WebVTT."""
    words, sounds = result.words or [], worth_a_cue(result.events, preset)
    if result.subtitles is None or reflow:
        found = drafts([] if sounds_only else words, sounds, preset, result.duration)
        return Subtitles("vtt", [_cue(draft, "vtt") for draft in found])
    existing = parse(result.subtitles)
    added = drafts([], _unmentioned(clean(words, sounds), existing), preset, result.duration)
    taken = [(cue.start / 1000, cue.end / 1000) for cue in existing.cues]
    cues = [_cue(draft, existing.format) for draft in between(added, taken, preset, result.duration)]
    return Subtitles(existing.format, cues) if sounds_only else existing.adding(cues)


def _cue(draft: Draft, format: str) -> Cue:
    voice = f"<v {escape(draft.speaker, format)}>" if draft.speaker and format == "vtt" else ""
    return Cue(round(1000 * draft.start), round(1000 * draft.end), voice + escape(draft.text, format))


def _unmentioned(sounds: list[Event], subtitles: Subtitles) -> list[Event]:
    """Without those that a cue already describes."""
    index = OverlapIndex((cue.start / 1000, cue.end / 1000) for cue in subtitles.cues)
    named = [set(map(known_class, _DESCRIPTION.findall(plain(cue.text, subtitles.format)))) for cue in subtitles.cues]

    def is_mentioned(sound: Event) -> bool:
        near = index.overlapping(sound["start"] - LATE_SOUND_S, sound["end"] + LATE_SOUND_S)
        return any(sound["label"] in named[at] for at in near)

    return [sound for sound in sounds if not is_mentioned(sound)]
