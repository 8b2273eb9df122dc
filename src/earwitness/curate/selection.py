"""Choosing among saved results: their events, their files, and clips of them."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate

from earwitness.core.intervals import OverlapIndex, join
from earwitness.core.records import Event
from earwitness.formats.totals import class_totals
from earwitness.merge.placement import LONGEST_WORD_S
from earwitness.merge.result import Result


def filtered(result: Result, hidden: Collection[str], thresholds: Mapping[str, float], min_prob: float) -> Result:
    def is_kept(event: Event) -> bool:
        return event["label"] not in hidden and event["prob"] >= max(min_prob, thresholds.get(event["label"], 0))

    return replace(result, events=list(filter(is_kept, result.events)))


@dataclass(frozen=True)
class Query:
    """`min_prob` and `min_seconds` apply to `has` alone: being stricter must not let in a file with doubtful music."""

    has: list[str] = field(default_factory=list)
    without: list[str] = field(default_factory=list)
    min_prob: float = 0.0
    min_seconds: float = 0.0

    def matches(self, result: Result) -> bool:
        return self._has_all(result) and not any(event["label"] in self.without for event in result.events)

    def clips(self, result: Result, pad: float) -> Iterator[tuple[float, float]]:
        """The wanted events with `pad` seconds round them and no word cut in two, unless an unwanted one is there."""
        if not self._has_all(result):
            return
        unwanted = OverlapIndex((e["start"], e["end"]) for e in result.events if e["label"] in self.without)
        words = join(((w.start, w.end) for w in result.words or [] if w.end - w.start <= 2 * LONGEST_WORD_S), -1e-6)

        def word_at(time: float) -> tuple[float, float]:
            index = bisect_right(words, time, key=lambda word: word[1])
            return words[index] if index < len(words) and words[index][0] < time else (time, time)

        wanted = [e for e in result.events if e["label"] in self.has and e["prob"] >= self.min_prob]
        spans = [(word_at(max(0.0, e["start"] - pad))[0], word_at(e["end"] + pad)[1]) for e in wanted]
        spans = [(start, min(end, result.duration)) for start, end in spans if not unwanted.overlapping(start, end)]
        yield from ((start, end) for start, end in join(spans) if start < end)

    def _has_all(self, result: Result) -> bool:
        totals = class_totals(filtered(result, (), {}, self.min_prob))
        return all(label in totals and totals[label][1] >= self.min_seconds for label in self.has)


def excerpts(result: Result, spans: list[tuple[float, float]]) -> Iterator[Result]:
    """The result of each span, on its own clock and without a transcript."""
    words = result.words or []
    by_time = sorted(range(len(words)), key=lambda index: words[index].start + words[index].end)
    middles = [(words[index].start + words[index].end) / 2 for index in by_time]
    events = sorted(result.events, key=lambda event: event["start"])
    starts, reached = [event["start"] for event in events], list(accumulate((event["end"] for event in events), max))
    for start, end in spans:

        def moved(time: float, start: float = start, end: float = end) -> float:
            return round(min(max(time, start), end) - start, 3)

        inside = (words[index] for index in sorted(by_time[bisect_left(middles, start) : bisect_right(middles, end)]))
        heard = (e for e in events[bisect_right(reached, start) : bisect_left(starts, end)] if e["end"] > start)
        yield replace(
            result,
            duration=moved(end),
            events=[{**e, "start": moved(e["start"]), "end": moved(e["end"])} for e in heard],
            words=None
            if result.words is None
            else [replace(w, start=moved(w.start), end=moved(w.end)) for w in inside],
            track=0,
            subtitles=None,
            more=result.more | {"source": {"file": result.file, "start": round(start, 3), "end": round(end, 3)}},
        )
