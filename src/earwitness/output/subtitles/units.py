"""The words and sound labels that subtitles show, in reading order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from earwitness.core import taxonomy
from earwitness.core.intervals import join
from earwitness.core.records import Event, Word
from earwitness.core.writing import ends_clause
from earwitness.merge.duplicates import clean
from earwitness.merge.placement import LONGEST_WORD_S
from earwitness.merge.spelling import Spelling
from earwitness.merge.transcript import Tag, pieces
from earwitness.merge.turns import Turn
from earwitness.output.subtitles.preset import Preset

# A sound that returns within this many seconds is not announced again.
SAME_SPEAKER_SOUND_S, SAME_BACKGROUND_S, SAME_MUSIC_S = 1.5, 5.0, 15.0
SOUND_SHOWN_S = 2.5
STRETCHED_WORD_S = 1.5
EARLY_LABEL_S = 1.0  # a background sound's label moves this far to stand before a clause, not inside it


@dataclass(slots=True)
class Unit:
    text: str
    spaced: bool
    start: float
    end: float
    is_sound: bool = False


def worth_a_cue(events: Iterable[Event], preset: Preset) -> list[Event]:
    """One event for each time that a sound begins."""
    spans = defaultdict(list)
    for event in events:
        if event["label"] not in preset.hide:
            spans[event["label"], event.get("channel")].append((event["start"], event["end"]))
    sounds = []
    for (label, channel), found in spans.items():
        rest = SAME_SPEAKER_SOUND_S if taxonomy.is_vocal_class(label) else SAME_BACKGROUND_S
        for start, end in join(found, SAME_MUSIC_S if label == "music" else rest):
            if label != "music" or end - start >= preset.shortest_music:
                sounds.append(Event(label=label, start=start, end=end, prob=1.0))
                if channel is not None:
                    sounds[-1]["channel"] = channel
    return sorted(sounds, key=lambda sound: sound["start"])


def units(turn: Turn, preset: Preset, announced: set[int]) -> list[Unit]:
    """`announced` holds the events that an earlier turn has shown."""
    events = [event for event in clean(turn.words, turn.events) if id(event) not in announced]
    announced.update(map(id, events))
    found: list[Unit] = []
    points = Spelling({event["label"]: "*" for event in events})
    for space, piece in pieces(_trimmed(turn.words), events, points):
        if not isinstance(piece, Tag):
            found.append(Unit(piece.text, bool(space), piece.start, piece.end))
            continue
        sound = piece.sound
        at = len(found) if sound.vocal else _clause_start(found, sound.start)
        text = preset.describe(sound.label, sound.end - sound.start)
        found.insert(at, Unit(text, bool(space), sound.start, min(sound.end, sound.start + SOUND_SHOWN_S), True))
        if at + 1 < len(found):
            found[at].spaced, found[at + 1].spaced = found[at + 1].spaced, bool(space)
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


def _clause_start(found: list[Unit], time: float) -> int:
    at = len(found)
    while at and not (found[at - 1].is_sound or ends_clause(found[at - 1].text)):
        if time - found[at - 1].start > EARLY_LABEL_S or len(found) - at > 10:
            return len(found)
        at -= 1
    return at


def _put_in_order(found: list[Unit], longest: float) -> None:
    """Sounds give way to the words round them, and no time runs backwards."""
    next_word = float("inf")
    for unit in reversed(found):
        if unit.is_sound:
            unit.start, unit.end = min(unit.start, next_word), min(unit.end, next_word)
        else:
            next_word = unit.start
    reached = 0.0
    for unit in found:
        reached = unit.start = max(unit.start, reached)
        unit.end = min(max(unit.end, unit.start), unit.start + longest)
