"""A table of each class's count and seconds in each file."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from earwitness.core.intervals import join
from earwitness.core.records import Failure
from earwitness.files.tables import table_text
from earwitness.merge.result import Result

Total = tuple[int, float]


def class_totals(result: Result) -> dict[str, Total]:
    """Events, and the seconds that they cover together."""
    spans = defaultdict(list)
    for event in result.events:
        spans[event["label"]].append((event["start"], event["end"]))
    return {label: (len(found), round(sum(b - a for a, b in join(found)), 3)) for label, found in spans.items()}


class Totals:
    def __init__(self) -> None:
        self._files: list[tuple[str, float | None, dict[str, Total], str]] = []

    def add(self, outcome: Result | Failure) -> None:
        if isinstance(outcome, Failure):
            self._files.append((outcome.file, None, {}, outcome.error))
        else:
            self._files.append((outcome.file or "", outcome.duration, class_totals(outcome), ""))

    def text(self, delimiter: str) -> str:
        """A row for each file, and two columns for each class that any has. A failed file has empty cells."""
        labels = sorted({label for _, _, totals, _ in self._files for label in totals})

        def rows() -> Iterator[list[object]]:
            yield ["file", "duration", *(f"{label}_{of}" for label in labels for of in ("count", "seconds")), "error"]
            for file, duration, totals, error in self._files:
                absent = (None, None) if error else (0, 0)
                yield [Path(file), duration, *(n for label in labels for n in totals.get(label, absent)), error]

        return table_text(rows(), delimiter)
