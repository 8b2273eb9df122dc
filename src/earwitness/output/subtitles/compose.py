"""A result's subtitles: laid out anew, sounds alone, or sounds added to the cues that it came with."""

from dataclasses import replace

from earwitness.core.intervals import OverlapIndex
from earwitness.core.records import Event, Word
from earwitness.core.writing import is_right_to_left
from earwitness.formats.captions.words import subtitle_annotations
from earwitness.formats.cue_parser import parse
from earwitness.formats.cues import Cue, Subtitles, escape
from earwitness.merge.duplicates import clean
from earwitness.merge.result import Result
from earwitness.merge.sounds import ESTIMATED_NEAR_S
from earwitness.merge.turns import Turn, turns
from earwitness.output.subtitles.language import Language, language_of
from earwitness.output.subtitles.layout import Draft, lay_out
from earwitness.output.subtitles.preset import Preset
from earwitness.output.subtitles.timing import between, timed
from earwitness.output.subtitles.units import units, worth_a_cue

# Players take a line for left-to-right text, and so put its last mark on the wrong side, unless it is inside these.
_RIGHT_TO_LEFT_EMBEDDING = "\u202b"
_POP_DIRECTION = "\u202c"


def compose(result: Result, preset: Preset, *, sounds_only: bool = False, reflow: bool = False) -> Subtitles:
    """In the format of the result's own subtitles if those are kept, else as WebVTT."""
    words = result.words or []
    sounds = worth_a_cue(result.events, preset)
    if result.subtitles is None or reflow:
        found = drafts([] if sounds_only else words, sounds, preset, result.duration, result.language)
        return Subtitles("vtt", [_cue(draft, "vtt") for draft in found])
    existing = parse(result.subtitles)
    language = language_of(result.language, "".join(word.word for word in words)).code
    added = drafts([], _unmentioned(clean(words, sounds), existing), preset, result.duration, language)
    taken = [(cue.start / 1000, cue.end / 1000) for cue in existing.cues]
    cues = [_cue(draft, existing.format) for draft in between(added, taken, preset, result.duration)]
    return Subtitles(existing.format, cues) if sounds_only else existing.adding(cues)


def drafts(
    words: list[Word], sounds: list[Event], preset: Preset, duration: float, stated_language: str | None = None
) -> list[Draft]:
    """Timed cues, as plain text."""
    language = language_of(stated_language, "".join(word.word for word in words))
    preset = preset.for_language(language.code)
    found = []
    announced: set[int] = set()  # a sound that goes on under several turns is announced in the first
    for turn in turns(words, sounds):
        new = [sound for sound in clean(turn.words, turn.events) if id(sound) not in announced]
        announced.update(map(id, new))
        found += _turn_drafts(replace(turn, events=new), preset, language)
    found.sort(key=lambda draft: draft.start)
    _mark_new_speakers(found)
    return list(timed(found, preset, duration))


def _turn_drafts(turn: Turn, preset: Preset, language: Language) -> list[Draft]:
    if turn.speaker:
        preset = preset.narrowed(max((len(_dash(word.word.strip())) for word in turn.words), default=0))
    found = lay_out(units(turn.words, turn.events, preset, language), preset)
    turn_is_right_to_left = is_right_to_left("".join(word.word for word in turn.words))
    for draft in found:
        draft.speaker = turn.speaker
        draft.is_right_to_left = is_right_to_left(draft.words) or (
            turn_is_right_to_left and any(map(is_right_to_left, draft.words))
        )
    return found


def _mark_new_speakers(found: list[Draft]) -> None:
    speaker = None
    for draft in found:
        if not draft.words:
            continue
        if draft.speaker and draft.speaker != speaker:
            draft.text = _dash(draft.text) + draft.text
        speaker = draft.speaker


def _dash(text: str) -> str:
    """The mark of a new speaker, which must not read as a minus."""
    return "- " if text[:1].isdigit() else "-"


def _cue(draft: Draft, format: str) -> Cue:
    voice = f"<v {escape(draft.speaker, format)}>" if draft.speaker and format == "vtt" else ""
    return Cue(round(1000 * draft.start), round(1000 * draft.end), voice + escape(_directed(draft), format))


def _directed(draft: Draft) -> str:
    if not draft.is_right_to_left:
        return draft.text
    return "\n".join(f"{_RIGHT_TO_LEFT_EMBEDDING}{line}{_POP_DIRECTION}" for line in draft.text.split("\n"))


def _unmentioned(sounds: list[Event], subtitles: Subtitles) -> list[Event]:
    """Without those that a cue already describes."""
    described = subtitle_annotations(subtitles).events
    index = OverlapIndex((event["start"], event["end"]) for event in described)

    def is_mentioned(sound: Event) -> bool:
        near = index.overlapping(sound["start"] - ESTIMATED_NEAR_S, sound["end"] + ESTIMATED_NEAR_S)
        return any(described[at]["label"] == sound["label"] for at in near)

    return [sound for sound in sounds if not is_mentioned(sound)]
