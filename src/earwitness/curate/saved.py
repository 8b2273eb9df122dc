"""Results from earlier runs, as the input of another job."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from earwitness.core.records import Failure, Input
from earwitness.errors import OptionError
from earwitness.files.media import is_media
from earwitness.files.pairing import companions
from earwitness.formats.older_results import classes_looked_for
from earwitness.formats.results import read_results
from earwitness.merge.result import Outcome, Result
from earwitness.merge.speakers import speakers_of

Results = str | os.PathLike[str] | Iterable[str | os.PathLike[str] | Outcome]


@dataclass
class Survey:
    """What is known of saved results before they are worked on."""

    inputs: list[Input | Failure] = field(default_factory=list)  # what each record is of
    labels: set[str] = field(default_factory=set)  # that any has, or was searched for
    looked_for: dict[frozenset[str], str] = field(default_factory=dict)  # each set of classes, and a file that has it


class Saved:
    """Files of records, folders of them, or results in hand. Files are read a record at a time, and may be large."""

    def __init__(self, results: Results) -> None:
        self._sources: list[Path | Outcome] = []
        for given in [results] if isinstance(results, str | os.PathLike | Result) else results:
            if isinstance(given, Result | Failure):
                self._sources.append(given)
            else:
                self._sources += _files(Path(given))
        self.paths = [source for source in self._sources if isinstance(source, Path)]

    def read(self, words: bool = True) -> Iterator[tuple[Outcome, Path | None]]:
        """Each record, and the folder that it is saved in."""
        for source in self._sources:
            if isinstance(source, Path):
                yield from ((outcome, source.parent) for outcome in read_results(source, words=words))
            else:
                yield source, None

    @cached_property
    def survey(self) -> Survey:
        survey = Survey()
        for outcome, _ in self.read(words=False):
            if isinstance(outcome, Failure):
                survey.inputs.append(outcome)
                continue
            survey.inputs.append(Input(outcome.file or "", outcome.offset, outcome.duration))
            survey.labels.update(event["label"] for event in outcome.events)
            if (classes := classes_looked_for(outcome)) is not None:
                survey.looked_for.setdefault(frozenset(classes), outcome.file or "")
        survey.labels.update(*survey.looked_for)
        return survey

    def check_speakers(self, names: Iterable[str]) -> None:
        results = (outcome for outcome, _ in self.read() if isinstance(outcome, Result))
        known = list(dict.fromkeys(name for result in results for name in speakers_of(result)))
        for name in names:
            if name not in known:
                raise OptionError(f"no result has a speaker {name!r}: there are {', '.join(known[:20]) or 'none'}")

    def check_distinct(self) -> None:
        """The files of two results of one name could not be told apart."""
        wholes = (item.file for item in self.survey.inputs if isinstance(item, Input) and item.offset is None)
        for file, count in Counter(wholes).most_common(1):
            if count > 1:
                raise OptionError(f"there are {count} results for {file}, whose outputs would replace each other")


def _files(name: Path) -> list[Path]:
    if is_media(name):
        raise OptionError(f"{name} is a recording: give the results that were saved for it")
    found = [path for _, path in companions(name, (".json", ".jsonl"))] if name.is_dir() else [name]
    if not (found and found[0].is_file()):
        raise OptionError(f"{name}: no such file of results")
    return found
