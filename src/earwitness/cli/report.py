"""Running a batch for the command line."""

import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from earwitness import batch
from earwitness.audio.container import is_readable
from earwitness.channels import is_split
from earwitness.cli.groups import Output, Reading
from earwitness.cli.progress import ProgressBar
from earwitness.cli.sink import Sink
from earwitness.inputs import find_inputs
from earwitness.records import Failure, Result

log = logging.getLogger(__name__)


class Report:
    """Checks inputs and outputs when it is made, before any model is loaded."""

    def __init__(self, names: list[str], output: Output, reading: Reading, words: Path | None = None) -> None:
        self._inputs = find_inputs(names)
        self._files = [item for item in self._inputs if isinstance(item, str)]
        self._track, self._split = reading.track, is_split(reading.channels)
        self.words = None
        if words:
            from earwitness.given_words import GivenWords

            self.words = GivenWords(words, self._files)
        self._sink = Sink(output, self._files, names, self.words.files if self.words else ())

    def any_readable(self) -> bool:
        return any(is_readable(file, self._track) for file in self._files)

    def run(self, job: batch.Job, finish: batch.Finish | None = None, side_by_side: int = 1) -> int:
        """`finish` gets each recording's result once its channels are united. Gives the exit status."""
        failures = 0

        def with_audio(outcomes: Iterable[Result | Failure]) -> Iterator[tuple[Result | Failure, Path | None]]:
            nonlocal failures
            for outcome in outcomes:
                if isinstance(outcome, Failure):
                    failures += 1
                    log.error("%s: %s", outcome.file, outcome.error)
                yield outcome, Path(outcome.file) if outcome.file and os.path.isfile(outcome.file) else None

        with ProgressBar(len(self._inputs)) as bar:
            outcomes = batch.run(
                job,
                self._inputs,
                track=self._track,
                split=self._split,
                finish=finish,
                side_by_side=side_by_side,
                progress=bar.reading,
            )
            unwritten = self._sink.take(with_audio(outcomes), bar)
        return int(failures + unwritten > 0)
