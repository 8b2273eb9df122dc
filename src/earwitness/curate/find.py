"""Choosing among saved results by their sounds."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from earwitness.core.filters import EventFilter, probability, resolve_classes
from earwitness.core.intervals import OverlapIndex, join
from earwitness.core.records import Failure, Input
from earwitness.curate.saved import Results, Saved
from earwitness.errors import AudioError, OptionError
from earwitness.files.output_names import mirror
from earwitness.formats.totals import class_totals
from earwitness.merge.placement import LONGEST_WORD_S
from earwitness.merge.result import Outcome, Result
from earwitness.output.options import Outputs
from earwitness.output.sink import Sink

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Query:
    """`min_prob` and `min_seconds` apply to `has` alone: being stricter must not let in a file with doubtful music."""

    has: list[str]
    without: list[str]
    min_prob: float = 0.0
    min_seconds: float = 0.0

    def matches(self, result: Result) -> bool:
        return self._has_all(result) and not any(event["label"] in self.without for event in result.events)

    def spans(self, result: Result, pad: float) -> list[tuple[float, float]]:
        """The wanted events with `pad` seconds round them and no word cut in two, unless an unwanted one is there."""
        if not self._has_all(result):
            return []
        unwanted = OverlapIndex((e["start"], e["end"]) for e in result.events if e["label"] in self.without)
        words = join(((w.start, w.end) for w in result.words or [] if w.end - w.start <= 2 * LONGEST_WORD_S), -1e-6)
        word_index = OverlapIndex(words)

        def word_at(time: float) -> tuple[float, float]:
            return next((words[at] for at in word_index.overlapping(time, time)), (time, time))

        spans = []
        for event in result.events:
            if event["label"] in self.has and event["prob"] >= self.min_prob:
                start, _ = word_at(max(0.0, event["start"] - pad))
                _, end = word_at(event["end"] + pad)
                if not unwanted.overlapping(start, end):
                    spans.append((start, min(end, result.duration)))
        return [(start, end) for start, end in join(spans) if start < end]

    def _has_all(self, result: Result) -> bool:
        totals = class_totals(EventFilter(min_prob=self.min_prob)(result.events))
        return all(label in totals and totals[label][1] >= self.min_seconds for label in self.has)


def find(
    results: Results,
    *,
    has: Iterable[str] = (),
    without: Iterable[str] = (),
    min_prob: float = 0.0,
    min_seconds: float = 0.0,
    clips: str | os.PathLike[str] | None = None,
    pad: float = 0.5,
    json: str | os.PathLike[str] | None = None,
    words: bool = True,
) -> Iterator[Outcome]:
    """The results that have all of some classes and none of others. Leaving out the `words` is faster.

    With a folder for `clips`, they are the results of clips cut round each wanted event, and a Failure for a recording
    that cannot be cut. Clips and the `json` file are written as the results are iterated.
    """
    saved = Saved(results)
    wanted = resolve_classes(has, saved.survey.labels)
    unwanted = resolve_classes(without, saved.survey.labels)
    if not (wanted or unwanted):
        raise OptionError("say what to find: classes that a result has, or lacks")
    if clips and not wanted:
        raise OptionError("clips need a class that a result has")
    for classes, file in saved.survey.looked_for.items():
        if unknown := [label for label in unwanted if label not in classes]:
            raise OptionError(f"{unknown[0]} was not looked for in {file}: it was hidden or off, and may be there")
    query = Query(wanted, unwanted, probability(min_prob, "the lowest probability"), min_seconds)
    if clips:
        saved.check_distinct()
        found = _clips(saved, query, Path(clips), pad)
    else:
        found = (result for result, _ in _results(saved, words or bool(json)) if query.matches(result))
    return _written(found, Sink(Outputs(json=Path(json)), [], other_inputs=saved.paths)) if json else found


def _written(outcomes: Iterator[Outcome], sink: Sink) -> Iterator[Outcome]:
    with sink:
        for position, outcome in enumerate(outcomes):
            if isinstance(outcome, Result):
                sink.add(outcome, position)
            yield outcome
        sink.finish()


def _results(saved: Saved, words: bool) -> Iterator[tuple[Result, Path | None]]:
    for outcome, folder in saved.read(words):
        if isinstance(outcome, Failure):
            log.warning("%s has no result: %s", outcome.file, outcome.error)
        else:
            yield outcome, folder


def _clips(saved: Saved, query: Query, folder: Path, pad: float) -> Iterator[Outcome]:
    from earwitness.curate.clips import cut_clips  # late: the decoder is slow to import

    files = list(dict.fromkeys(item.file for item in saved.survey.inputs if isinstance(item, Input)))
    stems = dict(zip(files, mirror([(file, None) for file in files]), strict=True))
    for result, near in _results(saved, words=True):
        if spans := query.spans(result, pad):
            try:
                yield from cut_clips(result, near, spans, folder / stems[result.file or ""])
            except AudioError as error:
                yield Failure(result.file or "", str(error))
