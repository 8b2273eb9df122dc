"""Dropping events that the words already say."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from earwitness.core import taxonomy
from earwitness.core.intervals import OverlapIndex
from earwitness.core.writing import letters
from earwitness.merge.words import as_tokens

E = TypeVar("E", bound=Mapping[str, Any])


def clean(words: Iterable[Any], events: Iterable[E]) -> list[E]:
    """The events, without those whose words spell them out: a laugh over "haha", a groan over "um".

    Any other overlap with a word keeps the event, because word times often swallow pauses.
    """
    events = list(events)
    if not any(event["label"] in taxonomy.SPELLED_OUT for event in events):
        return events
    tokens = as_tokens(words)
    index = OverlapIndex((token.start, token.end) for token in tokens)

    def is_spelled_out(event: E) -> bool:
        pattern = taxonomy.SPELLED_OUT.get(event["label"])
        if pattern is None:
            return False
        over = [tokens[at] for at in index.overlapping(float(event["start"]), float(event["end"]))]
        return bool(over) and all(re.fullmatch(pattern, letters(token.text).lower()) for token in over)

    return [event for event in events if not is_spelled_out(event)]
