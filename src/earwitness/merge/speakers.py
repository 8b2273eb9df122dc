"""Speakers on words and sounds: from a list of turns, back to one, and under other names."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from earwitness.core.intervals import OverlapIndex, join
from earwitness.core.records import Event, SpeakerTurn, Word, is_vocal
from earwitness.merge.result import Result

SAME_TURN_S = 0.5  # a shorter pause does not end a speaker's turn
NEAR_S = 1.0  # a sound further than this from any turn is nobody's


def speaker_turns(words: Iterable[Word]) -> list[SpeakerTurn]:
    """In order of time. Words without a speaker count as one speaker's."""
    spans = defaultdict(list)
    for word in words:
        spans[word.speaker or "unknown"].append((word.start, word.end))
    turns = [SpeakerTurn(name, *span) for name, found in spans.items() for span in join(found, SAME_TURN_S)]
    return sorted((turn for turn in turns if turn.end > turn.start), key=lambda turn: turn.start)


def speakers_of(result: Result) -> list[str]:
    """In the order in which they first speak."""
    names = [word.speaker for word in result.words or []] + [event.get("speaker") for event in result.events]
    return [name for name in dict.fromkeys(names) if name is not None]


def with_turns(result: Result, turns: Sequence[SpeakerTurn]) -> Result:
    """A word goes to who talks through most of it, or else to the nearest. So does a sound, where that is clear."""
    index = OverlapIndex((turn.start, turn.end) for turn in turns)

    def shares(start: float, end: float) -> dict[str, float]:
        """How long each speaker near this span overlaps it. A gap counts as a negative overlap."""
        found: dict[str, float] = {}
        for at in index.around(start, end):
            speaker, shared = turns[at].speaker, min(end, turns[at].end) - max(start, turns[at].start)
            before = found.get(speaker, shared if shared < 0 else 0.0)
            found[speaker] = before + shared if min(before, shared) >= 0 else max(before, shared)
        return found

    words: list[Word] = []
    for word in result.words or []:
        found = shares(word.start, word.end)
        floor = words[-1].speaker if words else None  # where two talk at once, the sentence goes on
        ranked = {name: (round(share, 3), name == floor) for name, share in found.items()}
        words.append(replace(word, speaker=max(ranked, key=ranked.__getitem__, default=None)))
    events = [
        with_speaker(event, _clear_winner(shares(event["start"], event["end"]))) if is_vocal(event) else event
        for event in result.events
    ]
    return replace(result, words=words, events=events)


def _clear_winner(shares: dict[str, float]) -> str | None:
    ranked = sorted(shares, key=shares.__getitem__, reverse=True)
    if not ranked or shares[ranked[0]] < -NEAR_S:
        return None
    if len(ranked) == 1:
        return ranked[0]
    best, second = shares[ranked[0]], shares[ranked[1]]
    is_clear = second < best / 2 if best > 0 else second < best - SAME_TURN_S
    return ranked[0] if is_clear else None


def with_speaker(event: Event, speaker: str | None) -> Event:
    changed = event.copy()
    changed.pop("speaker", None)
    return changed if speaker is None else changed | {"speaker": speaker}


def renamed(result: Result, names: Mapping[str, str]) -> Result:
    """Two speakers that get one name become one."""
    if not names.keys() & speakers_of(result):
        return result
    words = result.words and [
        replace(word, speaker=names[word.speaker]) if word.speaker and word.speaker in names else word
        for word in result.words
    ]
    events = [
        with_speaker(event, names[event["speaker"]]) if event.get("speaker") in names else event
        for event in result.events
    ]
    return replace(result, words=words, events=events)
