"""A table of each class's count and seconds in each file, and of what each speaker says."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from earwitness.core.intervals import join
from earwitness.core.records import Event, Failure
from earwitness.files.tables import table_text
from earwitness.merge.result import Result

Total = tuple[int, float]


def class_totals(events: Iterable[Event]) -> dict[str, Total]:
    """Events, and the seconds that they cover together."""
    spans = defaultdict(list)
    for event in events:
        spans[event["label"]].append((event["start"], event["end"]))
    totals = {}
    for label, found in spans.items():
        seconds = sum(end - start for start, end in join(found))
        totals[label] = (len(found), round(seconds, 3))
    return totals


class _Row(NamedTuple):
    file: str
    duration: float | None
    totals: dict[str, Total]
    error: str = ""


def _speaker_totals(result: Result) -> dict[str, Total]:
    """Under the names of the tiers: `words@Ann` and `laugh@Ann`."""
    words = [word for word in result.words or [] if word.speaker]
    totals = class_totals(
        event | {"label": f"{event['label']}@{event['speaker']}"} for event in result.events if "speaker" in event
    )
    if words:
        from earwitness.merge.speakers import speaker_turns  # late: `detect` starts without it

        seconds: dict[str, float] = defaultdict(float)
        for turn in speaker_turns(words):
            seconds[turn.speaker] += turn.end - turn.start
        for name, count in Counter(str(word.speaker) for word in words).items():
            totals[f"words@{name}"] = count, round(seconds[name], 3)
    return totals


class Totals:
    def __init__(self) -> None:
        self._rows: list[_Row] = []

    def add(self, outcome: Result | Failure) -> None:
        if isinstance(outcome, Failure):
            self._rows.append(_Row(outcome.file, None, {}, outcome.error))
        else:
            self._rows.append(
                _Row(outcome.file or "", outcome.duration, class_totals(outcome.events) | _speaker_totals(outcome))
            )

    def text(self, delimiter: str) -> str:
        """A row for each file, and two columns for each class that any has. A failed file has empty cells."""
        names = {label for row in self._rows for label in row.totals}
        labels = sorted(names, key=lambda label: label.partition("@")[::-1])
        headings = [f"{label}_{measure}" for label in labels for measure in ("count", "seconds")]
        header: list[object] = ["file", "duration", *headings, "error"]
        return table_text(chain([header], (_cells(row, labels) for row in self._rows)), delimiter)


def _cells(row: _Row, labels: list[str]) -> list[object]:
    absent = (None, None) if row.error else (0, 0)
    numbers = [number for label in labels for number in row.totals.get(label, absent)]
    return [Path(row.file), row.duration, *numbers, row.error]
