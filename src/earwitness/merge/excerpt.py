"""The words and events of a part of a recording, on that part's own clock."""

from collections.abc import Iterable
from dataclasses import replace

from earwitness.core.intervals import OverlapIndex
from earwitness.core.records import Event, Word


class Excerpts:
    def __init__(self, words: Iterable[Word], events: Iterable[Event]) -> None:
        self._words, self._events = list(words), list(events)
        middles = ((word.start + word.end) / 2 for word in self._words)
        self._word_index = OverlapIndex((middle, middle) for middle in middles)
        self._event_index = OverlapIndex((event["start"], event["end"]) for event in self._events)

    def words(self, start: float, end: float) -> list[Word]:
        """Those whose middles lie in the part."""
        inside = (self._words[at] for at in sorted(self._word_index.overlapping(start - 1e-6, end + 1e-6)))
        return [replace(w, start=_moved(w.start, start, end), end=_moved(w.end, start, end)) for w in inside]

    def events(self, start: float, end: float) -> list[Event]:
        """Those that reach into the part, cut off at its edges."""
        found = []
        for at in self._event_index.overlapping(start, end):
            event = self._events[at].copy()
            event["start"] = _moved(event["start"], start, end)
            event["end"] = _moved(event["end"], start, end)
            if "duration" in event:
                event["duration"] = round(event["end"] - event["start"], 3)
            found.append(event)
        return found


def _moved(time: float, start: float, end: float) -> float:
    return round(min(max(time, start), end) - start, 3)
