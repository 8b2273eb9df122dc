"""The silences of a conversation, as conversation analysts time them."""

from collections.abc import Iterable
from itertools import pairwise

from earwitness.core.intervals import join
from earwitness.core.records import Event, Word, is_vocal
from earwitness.merge.spelling import PAUSE

SHORTEST_S = 0.2  # word times are no finer than this


def silences(words: Iterable[Word], events: Iterable[Event]) -> list[Event]:
    """Where nobody says a word or makes a sound, as events of the label PAUSE."""
    spans = [(word.start, word.end) for word in words]
    spans += [(event["start"], event["end"]) for event in events if is_vocal(event)]
    return [
        Event(label=PAUSE, start=start, end=end, prob=1.0, kind="vocal")
        for (_, start), (end, _) in pairwise(join(spans))
        if round(end - start, 3) >= SHORTEST_S
    ]
