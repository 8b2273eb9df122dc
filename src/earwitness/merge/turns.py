"""Who says what: words and events, in turns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import merge
from itertools import groupby

from earwitness.core.intervals import OverlapIndex
from earwitness.core.records import Event, Word, channel_name, is_vocal
from earwitness.core.writing import ends_sentence
from earwitness.merge.duplicates import clean
from earwitness.merge.pauses import silences
from earwitness.merge.spelling import PAUSE, Spelling
from earwitness.merge.transcript import spelled_text

PAUSE_S = 1.0  # another speaker may take the floor in a pause this long, or after a sentence


@dataclass
class Turn:
    speaker: str | None
    start: float
    end: float
    words: list[Word] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


def write_turns(words: Sequence[Word], events: Sequence[Event], spelling: Spelling) -> str:
    """The tagged text. Several speakers get a line for each turn."""
    written = [event for event in events if spelling.writes(event["label"])]
    found = turns(words, written)
    if spelling.pauses:
        found = _with_silences(found, silences(words, events))
    lines = []
    numbers: dict[str, int] = {}
    for turn in found:
        text = spelled_text(turn.words, clean(turn.words, turn.events), spelling)
        if not text:
            continue
        is_gap = not turn.words and turn.events[0]["label"] == PAUSE
        if turn.speaker or (spelling.numbers_speakers and not is_gap):
            name = turn.speaker or ""
            number = numbers.setdefault(name, len(numbers) + 1)
            text = f"{spelling.speaker(name, number)} {text}"
        lines.append(text)
    return "\n".join(lines)


def _with_silences(found: list[Turn], gaps: list[Event]) -> list[Turn]:
    """A silence within a turn goes among its words. One between two turns is a line by itself."""
    extents = [_extent(turn) for turn in found]
    index = OverlapIndex(extents)
    between = []
    for gap in gaps:
        if inside := index.overlapping(gap["start"], gap["end"]):
            found[inside[0]].events.append(gap)
        else:
            between.append((gap["start"], Turn(None, gap["start"], gap["end"], events=[gap])))
    timed = [(start, turn) for (start, _), turn in zip(extents, found, strict=True)]
    return [turn for _, turn in merge(timed, between, key=lambda pair: pair[0])]


def _extent(turn: Turn) -> tuple[float, float]:
    """From its first word or vocal sound to its last."""
    times = [time for word in turn.words for time in (word.start, word.end)]
    times += [time for event in turn.events if is_vocal(event) for time in (event["start"], event["end"])]
    return min(times, default=turn.start), max(times, default=turn.start)


def interleave(voices: Iterable[list[Word]]) -> list[Word]:
    """One list from each speaker's own. Overlapping speech is not mixed within a sentence."""
    utterances = merge(*map(_utterances, voices), key=lambda utterance: utterance.start)
    return [word for utterance in utterances for word in utterance.words]


def turns(words: Sequence[Word], events: Sequence[Event]) -> list[Turn]:
    """Unless there are several speakers, this is one turn without a name."""
    owned = _by_owner(words, events)
    if len({word.speaker for word in words} | (owned.keys() - {None})) < 2:
        return [Turn(None, 0.0, 0.0, list(words), list(events))]
    spoken = list(_utterances(words))
    apart: list[Turn] = []
    for owner, its_events in owned.items():
        if owner is None:
            apart += _share_out(its_events, spoken, None)
        elif "speaker" in its_events[0]:
            apart += _share_out(its_events, [turn for turn in spoken if turn.speaker == owner], owner)
        else:
            channel = its_events[0]["channel"]
            apart += _share_out(its_events, [turn for turn in spoken if turn.words[0].channel == channel], owner)
    apart.sort(key=lambda turn: turn.start)
    ordered = merge(spoken, apart, key=lambda turn: turn.start)
    return [_united(list(run)) for _, run in groupby(ordered, lambda turn: turn.speaker)]


def _by_owner(words: Sequence[Word], events: Sequence[Event]) -> dict[str | None, list[Event]]:
    """Events by their own speaker or, failing that, by the first to speak on their channel."""
    first_speakers = {word.channel: word.speaker for word in reversed(words) if word.channel is not None}
    channels_count = bool(first_speakers) or not words
    owned: dict[str | None, list[Event]] = defaultdict(list)
    for event in events:
        owner = event.get("speaker")
        if owner is None and channels_count and "channel" in event:
            owner = first_speakers.get(event["channel"], channel_name(event["channel"]))
        owned[owner].append(event)
    return owned


def _utterances(words: Sequence[Word]) -> Iterator[Turn]:
    first = 0
    for stop, word in enumerate(words, 1):
        after = words[stop] if stop < len(words) else None
        if not after or after.speaker != word.speaker or after.start - word.end >= PAUSE_S or ends_sentence(word.word):
            yield Turn(word.speaker, words[first].start, word.end, list(words[first:stop]))
            first = stop


def _share_out(events: list[Event], spoken: list[Turn], owner: str | None) -> Iterator[Turn]:
    """Give each event to its utterances. One that is far from its owner's words is a turn by itself."""
    index = OverlapIndex((turn.start, turn.end) for turn in spoken)
    for event in events:
        start, end = event["start"], event["end"]
        gaps = {at: max(spoken[at].start, start) - min(spoken[at].end, end) for at in index.around(start, end)}
        if not gaps or (owner is not None and min(gaps.values()) >= PAUSE_S):
            yield Turn(owner, start, end, events=[event])
            continue
        under = [at for at, gap in gaps.items() if gap < 0]
        if is_vocal(event) or not under:
            under = [min(gaps, key=gaps.__getitem__)]
        for at in under:
            spoken[at].events.append(event)


def _united(run: list[Turn]) -> Turn:
    words = [word for turn in run for word in turn.words]
    events = {id(event): event for turn in run for event in turn.events}
    return Turn(run[0].speaker, run[0].start, run[-1].end, words, list(events.values()))
