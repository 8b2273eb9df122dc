"""Result files from earlier runs, as the input of another command."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from earwitness.core.records import Failure
from earwitness.errors import OptionError
from earwitness.files.media import is_media
from earwitness.files.pairing import companions
from earwitness.formats.results import read_results
from earwitness.merge.result import Result


class Saved:
    """Files of records, or folders of them. They are read one record at a time, so they may be of any size."""

    def __init__(self, names: Iterable[Path]) -> None:
        self.paths: list[Path] = []
        for name in names:
            if is_media(name):
                raise OptionError(f"{name} is a recording: give the results that `--json` saved for it")
            found = [path for _, path in companions(name, (".json", ".jsonl"))] if name.is_dir() else [name]
            if not (found and found[0].is_file()):
                raise OptionError(f"{name}: no such file of results")
            self.paths += found

    def read(self, words: bool = True) -> Iterator[tuple[Result | Failure, Path | None]]:
        """Each record and its recording, which is looked for from the current folder, then from that of the results."""
        for path in self.paths:
            for outcome in read_results(path, words=words):
                places = (Path(outcome.file), path.parent / outcome.file) if outcome.file else ()
                yield outcome, next(filter(os.path.isfile, places), None)

    @cached_property
    def survey(self) -> tuple[list[str], set[str]]:
        """The recordings that have a result, and the classes in those."""
        files, labels = [], set()
        for outcome, _ in self.read(words=False):
            if isinstance(outcome, Result):
                files.append(outcome.file or "")
                labels |= {event["label"] for event in outcome.events}
        return files, labels

    def check_distinct(self) -> None:
        """Two results of one recording would be written to the same files."""
        for file, count in Counter(self.survey[0]).most_common(1):
            if count > 1:
                raise OptionError(f"there are {count} results for {file}, whose outputs would replace each other")
