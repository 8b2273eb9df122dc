"""The words and sound labels that subtitles show, in reading order."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from earwitness.core.intervals import join
from earwitness.core.records import Event, Word, is_vocal
from earwitness.core.taxonomy import MANNERS
from earwitness.core.writing import ends_clause, is_unspaced
from earwitness.merge.placement import LONGEST_WORD_S, Timeline
from earwitness.merge.words import Token, as_tokens
from earwitness.output.subtitles.language import Language
from earwitness.output.subtitles.phrasing import Boundary, Unit, word_units
from earwitness.output.subtitles.preset import Preset

# A sound that returns within this many seconds is not announced again.
SAME_SPEAKER_SOUND_S = 1.5
SAME_BACKGROUND_S = 5.0
SAME_MUSIC_S = 15.0

SOUND_SHOWN_S = 2.5
STRETCHED_WORD_S = 1.5
SILENCE_S = 3.5  # no cue lasts through so long a pause, so a label may stand there whatever the words are
FURTHEST_LABEL_S = 2.5  # how far a label moves from its sound, to stand between phrases
FURTHEST_LABEL_WORDS = 20
# What each place costs a label, in seconds of moving.
_LABEL_COSTS = {
    Boundary.SENTENCE: 0.0,
    Boundary.CLAUSE: 0.3,
    Boundary.PAUSE: 3.0,
    Boundary.PHRASE: 3.5,
    Boundary.WORD: 7.0,
    Boundary.WEAK: 10.0,
    Boundary.BOUND: 20.0,
}


def worth_a_cue(events: Iterable[Event], preset: Preset) -> list[Event]:
    """One event for each time that a sound begins."""
    alike: dict[tuple[object, ...], list[Event]] = defaultdict(list)
    for event in events:
        if event["label"] not in preset.hide:
            alike[event["label"], event.get("channel"), event.get("speaker"), is_vocal(event)].append(event)
    sounds = []
    for first, *others in alike.values():
        spans = [(event["start"], event["end"]) for event in (first, *others)]
        for start, end in join(spans, _same_sound_seconds(first)):
            if first["label"] != "music" or end - start >= preset.shortest_music:
                sounds.append(first | {"start": start, "end": end})
    return sorted(sounds, key=lambda sound: sound["start"])


def _same_sound_seconds(event: Event) -> float:
    if event["label"] == "music":
        return SAME_MUSIC_S
    return SAME_SPEAKER_SOUND_S if is_vocal(event) else SAME_BACKGROUND_S


def units(words: list[Word], sounds: list[Event], preset: Preset, language: Language) -> list[Unit]:
    """One speaker's turn. Labels stand between phrases."""
    spoken = word_units(as_tokens(_trimmed(words)), preset, language)
    timeline = Timeline([Token(unit.text, unit.start, unit.end, unit.spaced) for unit in spoken])
    labels: dict[int, list[Unit]] = defaultdict(list)
    for sound in sorted(sounds, key=lambda sound: sound["start"]):
        start, end = sound["start"], sound["end"]
        text = preset.describe(sound["label"], end - start, is_vocal(sound))
        slot = _label_slot(sound, timeline, spoken)
        last = labels[slot][-1] if labels[slot] else None
        is_repeat = last is not None and last.text == text and start - last.start < SOUND_SHOWN_S
        if text and not is_repeat:
            labels[slot].append(Unit(text, True, start, min(end, start + SOUND_SHOWN_S), is_sound=True))
    found: list[Unit] = []
    for slot in range(len(spoken) + 1):
        before = spoken[slot - 1] if slot else None
        after = spoken[slot] if slot < len(spoken) else None
        found += _fitted(labels.get(slot, []), before, after)
        if after:
            found.append(after)
    _put_in_order(found, preset.longest)
    return found


def _trimmed(words: list[Word]) -> Iterator[Word]:
    """A word that has swallowed a pause must not bring its cue up early, or hold it up."""
    for index, word in enumerate(words):
        if word.end - word.start <= STRETCHED_WORD_S or word.estimated:
            yield word
        elif index and ends_clause(word.word) and not ends_clause(words[index - 1].word):
            yield replace(word, end=word.start + LONGEST_WORD_S)
        else:
            yield replace(word, start=word.end - LONGEST_WORD_S)


def _label_slot(sound: Event, timeline: Timeline, words: list[Unit]) -> int:
    """The best boundary near the sound. Slot k is just before word k."""
    if is_vocal(sound) and sound["label"] not in MANNERS:
        heard = timeline.slot(sound["start"], sound["end"])
        latest = sound["end"]
    else:
        heard = timeline.span(sound["start"], sound["end"])[0]
        latest = sound["start"]  # what goes on under the words is announced when it begins

    def cost(slot: int) -> float:
        distance = 0.0
        if slot < heard:
            distance = sound["start"] - words[slot].start
        elif slot > heard:
            distance = words[slot - 1].end - latest
        if distance > FURTHEST_LABEL_S:
            return math.inf
        return max(0.0, distance) + _place_cost(words, slot) + 0.001 * abs(slot - heard)

    near = range(max(0, heard - FURTHEST_LABEL_WORDS), min(len(words), heard + FURTHEST_LABEL_WORDS) + 1)
    return min(near, key=cost)


def _place_cost(words: list[Unit], slot: int) -> float:
    if slot in (0, len(words)) or words[slot].start - words[slot - 1].end > SILENCE_S:
        return 0.0
    return _LABEL_COSTS[words[slot].boundary]


def _fitted(labels: list[Unit], before: Unit | None, after: Unit | None) -> list[Unit]:
    """The labels of one slot, with the spacing, the boundary and the times of the gap between two words."""
    neighbours = "".join(word.text for word in (before, after) if word)
    is_spaced = bool(before and after and after.spaced) or not any(map(is_unspaced, neighbours))
    boundary = min(after.boundary, Boundary.PAUSE) if after else Boundary.SENTENCE
    for label in labels:
        label.spaced = is_spaced
        label.boundary = boundary
        if before:
            label.start = max(label.start, before.end)
        if after:
            label.start = min(label.start, after.start)
            label.end = min(label.end, after.start)
    if labels and after:
        after.spaced = is_spaced
        after.boundary = boundary
    return labels


def _put_in_order(found: list[Unit], longest: float) -> None:
    """No time runs backwards."""
    reached = 0.0
    for unit in found:
        unit.start = max(unit.start, reached)
        unit.end = min(max(unit.end, unit.start), unit.start + longest)
        reached = unit.start
