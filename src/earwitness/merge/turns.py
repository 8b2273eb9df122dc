"""Who says what: a result's words and events, in turns."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import merge
from itertools import accumulate, groupby

from earwitness.core import taxonomy
from earwitness.core.records import Event, Result, Word, channel_name
from earwitness.core.writing import ends_sentence
from earwitness.merge.duplicates import clean
from earwitness.merge.spelling import OWN, Spelling
from earwitness.merge.transcript import rich_transcript

PAUSE_S = 1.0  # another speaker may take the floor in a pause this long, or after a sentence


@dataclass
class Turn:
    speaker: str | None
    start: float
    end: float
    words: list[Word] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


def retag(result: Result, *, times: bool = False, spelling: Spelling = OWN) -> Result:
    """The result with its transcript written anew. Several speakers get a line for each turn."""
    if result.words is None:
        return result
    lines = [
        (turn.speaker, text)
        for turn in turns(result.words, [event for event in result.events if spelling.marks(event["label"])])
        if (text := rich_transcript(turn.words, clean(turn.words, turn.events), times=times, spelling=spelling))
    ]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(name for name, _ in lines if name), 1)}
    named = (f"{spelling.speaker(name, numbers[name])} {text}" if name else text for name, text in lines)
    return replace(result, transcript="\n".join(named))


def interleave(voices: Iterable[list[Word]]) -> list[Word]:
    """One list from each speaker's own. Overlapping speech is not mixed within a sentence."""
    return [
        word
        for utterance in merge(*map(_utterances, voices), key=lambda utterance: utterance.start)
        for word in utterance.words
    ]


def turns(words: Sequence[Word], events: Sequence[Event]) -> list[Turn]:
    """Unless there are several speakers, this is one turn without a name."""
    channels = {word.channel for word in words} - {None}
    speakers = {word.speaker for word in words}
    by_channel = bool(channels) or not words
    speakers |= {channel_name(e["channel"]) for e in events if by_channel and e.get("channel") not in (None, *channels)}
    if len(speakers) < 2:
        return [Turn(None, 0.0, 0.0, list(words), list(events))]
    spoken = list(_utterances(words))
    groups: dict[int | None, list[Event]] = defaultdict(list)
    for event in events:
        groups[event.get("channel") if by_channel else None].append(event)
    apart = [
        turn
        for channel, group in groups.items()
        for turn in _share_out(group, [u for u in spoken if channel in (None, u.words[0].channel)], channel)
    ]
    ordered = merge(spoken, sorted(apart, key=lambda turn: turn.start), key=lambda turn: turn.start)
    return [_united(list(run)) for _, run in groupby(ordered, lambda turn: turn.speaker)]


def _utterances(words: Sequence[Word]) -> Iterator[Turn]:
    first = 0
    for stop, word in enumerate(words, 1):
        after = words[stop] if stop < len(words) else None
        if not after or after.speaker != word.speaker or after.start - word.end >= PAUSE_S or ends_sentence(word.word):
            yield Turn(word.speaker, words[first].start, word.end, list(words[first:stop]))
            first = stop


def _share_out(events: list[Event], spoken: list[Turn], channel: int | None) -> Iterator[Turn]:
    """Give each event to its utterances. One that is far from its own channel's words is a turn by itself."""
    starts, ends = list(accumulate((u.start for u in spoken), max)), list(accumulate((u.end for u in spoken), max))
    for event in events:
        start, end = event["start"], event["end"]
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        distances = {
            index: max(spoken[index].start, start) - min(spoken[index].end, end)
            for index in range(max(0, min(first, stop) - 1), min(max(first, stop) + 1, len(spoken)))
        }
        under = [] if taxonomy.is_speaker(event["label"]) else [i for i, apart in distances.items() if apart < 0]
        if channel is not None and min(distances.values(), default=PAUSE_S) >= PAUSE_S:
            yield Turn(spoken[0].speaker if spoken else channel_name(channel), start, end, events=[event])
        else:
            for index in under or sorted(distances, key=distances.__getitem__)[:1]:
                spoken[index].events.append(event)


def _united(run: list[Turn]) -> Turn:
    words = [word for turn in run for word in turn.words]
    events = {id(event): event for turn in run for event in turn.events}
    return Turn(run[0].speaker, run[0].start, run[-1].end, words, list(events.values()))
