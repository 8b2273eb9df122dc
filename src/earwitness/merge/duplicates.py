"""Dropping events that the words already say."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any, TypeVar

from earwitness.core import taxonomy
from earwitness.core.writing import letters
from earwitness.merge.words import read_words

E = TypeVar("E", bound=Mapping[str, Any])


def clean(words: Iterable[Any], events: Iterable[E]) -> list[E]:
    """The events, without those whose words spell them out: a laugh over "haha", a groan over "um".

    Any other overlap with a word keeps the event, because word times often swallow pauses.
    """
    events = list(events)
    if not any(event["label"] in taxonomy.SPELLED_OUT for event in events):
        return events
    tokens = sorted(read_words(words), key=lambda token: token.start)
    starts, reached = [token.start for token in tokens], list(accumulate((token.end for token in tokens), max))

    def is_spelled_out(event: E) -> bool:
        pattern = taxonomy.SPELLED_OUT.get(event["label"])
        if pattern is None:
            return False
        start, end = float(event["start"]), float(event["end"])
        over = [token for token in tokens[bisect_right(reached, start) : bisect_left(starts, end)] if token.end > start]
        return bool(over) and all(re.fullmatch(pattern, letters(token.text).lower()) for token in over)

    return [event for event in events if not is_spelled_out(event)]
