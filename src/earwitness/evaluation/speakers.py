"""The diarisation error rate (DER), as NIST defines it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from earwitness.core.intervals import join
from earwitness.core.records import SpeakerTurn
from earwitness.errors import FormatError, OptionError
from earwitness.files.pairing import NameIndex, companions, named_after
from earwitness.formats.results import read_as_annotations
from earwitness.formats.rttm import as_field, read_rttm
from earwitness.merge.speakers import speaker_turns


class Errors(NamedTuple):
    """In seconds of one speaker's speech."""

    speech: float
    missed: float
    false_alarm: float
    confusion: float

    @property
    def rate(self) -> float:
        wrong = self.missed + self.false_alarm + self.confusion
        return wrong / self.speech if self.speech else float(wrong > 0)


def report(reference: Path, hypothesis: Path, collar: float = 0.0, skip_overlap: bool = False) -> dict[str, Any]:
    """For all the reference's recordings, and each. A side is RTTM or saved results, in a file or a folder."""
    if not 0 <= collar < 10:
        raise OptionError(f"the collar must be from 0 to 10 s, got {collar}")
    references, hypotheses = _read(reference), _read(hypothesis)
    names = NameIndex(hypotheses)
    found = {}
    for name, turns in references.items():
        match = name if name in hypotheses else names.only(name)
        if match is None:
            raise FormatError(f"{hypothesis} has no speakers for {name}")
        found[name] = compare(turns, hypotheses[match], collar, skip_overlap)
    total = Errors(*map(sum, zip(*found.values(), strict=True)))
    return _figures(total) | {"recordings": {name: _figures(errors) for name, errors in found.items()}}


def _figures(errors: Errors) -> dict[str, Any]:
    return {"der": round(errors.rate, 4)} | {name: round(value, 3) for name, value in errors._asdict().items()}


def compare(
    reference: Sequence[SpeakerTurn], hypothesis: Sequence[SpeakerTurn], collar: float = 0.0, skip_overlap: bool = False
) -> Errors:
    """Under the best pairing of names. `collar` seconds on each side of a reference turn's edges are not scored."""
    speech = missed = false_alarm = paired = 0.0
    together: dict[tuple[str, str], float] = defaultdict(float)
    for seconds, true, said in _stretches(reference, hypothesis, collar):
        if skip_overlap and len(true) > 1:
            continue
        speech += seconds * len(true)
        missed += seconds * max(0, len(true) - len(said))
        false_alarm += seconds * max(0, len(said) - len(true))
        paired += seconds * min(len(true), len(said))
        for pair in ((one, other) for one in true for other in said):
            together[pair] += seconds
    rows, columns = ({pair[side] for pair in together} for side in (0, 1))
    table = np.array([[together[row, column] for column in columns] for row in rows]).reshape(len(rows), len(columns))
    right = float(table[linear_sum_assignment(table, maximize=True)].sum())
    return Errors(speech, missed, false_alarm, max(0.0, paired - right))


def _stretches(
    reference: Sequence[SpeakerTurn], hypothesis: Sequence[SpeakerTurn], collar: float
) -> Iterator[tuple[float, list[str], list[str]]]:
    """The length of each scored stretch in which nothing changes, and who speaks in it on each side."""
    changes: dict[float, Counter[tuple[str, str]]] = defaultdict(Counter)
    edges = join((time - collar, time + collar) for turn in reference for time in (turn.start, turn.end))
    sides = {"true": reference, "said": hypothesis, "collar": [SpeakerTurn("", *span) for span in edges]}
    for side, turns in sides.items():
        for turn in turns:
            changes[turn.start][side, turn.speaker] += 1
            changes[turn.end][side, turn.speaker] -= 1
    active: Counter[tuple[str, str]] = Counter()
    for start, end in pairwise(sorted(changes)):
        active += changes[start]
        if ("collar", "") not in active:
            true, said = ([name for side, name in active if side == wanted] for wanted in ("true", "said"))
            yield end - start, true, said


def _read(path: Path) -> dict[str, list[SpeakerTurn]]:
    files = [file for _, file in companions(path, (".rttm",))] if path.is_dir() else [path]
    files = files or [file for _, file in companions(path, (".json", ".jsonl"))]
    if not files:
        raise FormatError(f"{path} holds no RTTM files and no results")
    recordings: dict[str, list[SpeakerTurn]] = {}
    for file in files:
        if file.suffix.lower() in (".json", ".jsonl"):
            found = {name: speaker_turns(entry.words or []) for name, entry in read_as_annotations(file).items()}
        else:
            found = read_rttm(file)
        for name, turns in found.items():
            if recordings.setdefault(as_field(name or named_after(file)), turns) is not turns:
                raise FormatError(f"{path} has the speakers of {name} twice")
    return recordings
