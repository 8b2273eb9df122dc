"""Where a run's results go: a file of records, a table, and a file for each format."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from earwitness.core.records import Failure, Input
from earwitness.errors import EarwitnessError, OptionError
from earwitness.files.atomic import identity, write_text
from earwitness.files.text import place
from earwitness.formats.totals import Totals
from earwitness.merge.result import Outcome, Result
from earwitness.output.options import Outputs
from earwitness.output.results_file import ResultsFile

if TYPE_CHECKING:
    from earwitness.output.exporter import Exporter

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Summary:
    """How a run ended. A resumed run counts the earlier records too."""

    results: int
    failed: int  # inputs that gave no result
    unwritten: int  # results whose files could not all be written

    @property
    def ok(self) -> bool:
        return not (self.failed or self.unwritten)


class Sink:
    """Checks the outputs when it is made and entered, before any work is done.

    `named` is how the user gave the `inputs`. Neither those nor `other_inputs` are ever replaced.
    """

    def __init__(
        self,
        outputs: Outputs,
        inputs: Sequence[Input | Failure],
        named: Iterable[str] = (),
        other_inputs: Sequence[Path] = (),
        *,
        resume: bool = False,
    ) -> None:
        self.path = Path(outputs.json) if outputs.json else None
        self._table = Path(outputs.table) if outputs.table else None
        if resume and self.path is None:
            raise OptionError("resuming needs the name of a JSON Lines file for the records")
        single = [path for path in (self.path, self._table) if path]
        for path in single:
            if identity(path) in map(identity, other_inputs):
                raise OptionError(f"writing {path} would replace an input: choose another name")
        if self._table and (self._table.suffix.lower() not in (".csv", ".tsv") or self._table == self.path):
            raise OptionError(f"the table needs a .csv or .tsv file of its own, got {self._table}")
        self._records = ResultsFile(self.path, resume=resume) if self.path else None
        self._totals = Totals()
        self._exporter: Exporter | None = None
        if outputs.writes_files:
            from earwitness.output import exporter  # late: its writers are slow to import

            self._exporter = exporter.Exporter(outputs, inputs, named, [*other_inputs, *single])
        self._stack = ExitStack()
        self.results = self.failed = self.unwritten = 0

    def __enter__(self) -> Self:
        if self._records:
            self._stack.enter_context(self._records)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def earlier_records(self) -> Iterator[tuple[Any, Outcome]]:
        """Each record of the run that is resumed, and its outcome without the words."""
        from earwitness.formats.results import from_record

        assert self._records
        for number, record in self._records.earlier_records():
            with place(self.path), place(f"line {number}"):
                outcome = from_record(record, words=False)
            yield record, outcome

    def add(self, outcome: Outcome, position: int, near: Path | None = None) -> None:
        """Write the outcome of the input at `position`. Its recording is also looked for from the folder `near`."""
        self.count(outcome)
        had_files = self._exporter is not None and self._exporter.has_any(position)
        written = self.write_files(outcome, position, near)
        # A record tells a resumed run that the input's files, if they exist, are this result's.
        if self._records and (written or not had_files):
            self._records.add(outcome)

    def count(self, outcome: Outcome) -> None:
        if isinstance(outcome, Result):
            self.results += 1
        else:
            self.failed += 1
        if self._table:
            self._totals.add(outcome)

    def lacks_files(self, position: int) -> bool:
        return self._exporter is not None and bool(self._exporter.missing(position))

    def write_files(
        self, outcome: Outcome, position: int, near: Path | None = None, only_missing: bool = False
    ) -> bool:
        if self._exporter is None or isinstance(outcome, Failure):
            return True
        try:
            self._exporter.write(outcome, position, near, only_missing)
        except (EarwitnessError, OSError) as error:
            self.unwritten += 1
            log.error("%s: %s", outcome.file, error)
            return False
        return True

    def finish(self) -> Summary:
        if self._records:
            self._records.finish()
        all_failed = self.failed and not self.results
        if self._table and not (all_failed and self._table.exists()):
            write_text(self._table, self._totals.text("," if self._table.suffix.lower() == ".csv" else "\t"))
            log.info("wrote %d row(s) to %s", self.results + self.failed, self._table)
        if self._exporter:
            log.info("wrote %d file(s) to %s", self._exporter.written, self._exporter.folder_name)
        return Summary(self.results, self.failed, self.unwritten)
