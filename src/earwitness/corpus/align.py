"""Times for tags that are written inside transcripts: first the pause, from the words, then the sound in it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from earwitness.audio import load_audio
from earwitness.audio.levels import frame_power
from earwitness.core.class_names import ClassMapper
from earwitness.core.intervals import Run, runs
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.ctc import ANYTHING, Aligner
from earwitness.corpus.manifest import Row, Timed
from earwitness.errors import AudioError, OptionError
from earwitness.merge.tag_text import pieces, tag_names, without_tags

ENGLISH = "facebook/wav2vec2-base-960h"
OTHERS = "facebook/mms-1b-all"
# MMS names its adapters by ISO 639-3. Any other `lang` is passed on as it is.
_ADAPTERS = {"ar": "ara", "de": "deu", "es": "spa", "fr": "fra", "hi": "hin", "it": "ita", "ja": "jpn", "ko": "kor"}
_ADAPTERS |= {"nl": "nld", "pl": "pol", "pt": "por", "ru": "rus", "tr": "tur", "zh": "cmn-script_simplified"}

STEP_S = 0.02
LONGEST_CLIP_S = 60
LOWEST_CONFIDENCE = 0.05
LONGEST_S = {"sniff": 1.0, "breath": 1.5, "throat_clear": 2.0, "cough": 3.0, "sigh": 3.0, "sneeze": 2.0}  # others: 4
WORD_TAIL, WORD_ONSET = 12, 6  # steps that a word may last after its last letter's spike, and before its first
_MISMATCH = "text does not match the audio"


class _Item(NamedTuple):
    """A word or a tag, as the aligner is to find it."""

    symbols: list[int]
    label: str = ""  # of a tag


@dataclass
class TagTimer:
    """`model` is used for all languages if given. The counts say what became of each tag."""

    model: str | None = None
    counts: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        self._labels = ClassMapper(keep=True)
        self._load = lru_cache(maxsize=1)(Aligner)

    def convert(self, rows: Iterable[Row]) -> Iterator[Row]:
        """A `tagged` row with a located tag becomes `strong`. All others pass unchanged."""
        for row in rows:
            yield self._timed(row) if row.kind == "tagged" else row

    def _timed(self, row: Row) -> Row:
        tags = [str(self._labels(name)) for name in tag_names(row.text)]
        if not tags:
            return row
        try:
            events, failure = self._locate(row)
        except AudioError as error:
            events, failure = [], str(error)
        self.counts += Counter({"located": len(events), failure: len(tags) - len(events)})
        if not events:
            return row
        located = Counter(label for label, _, _ in events)
        missed = Counter(tags) - located
        complete = [label for label in row.complete_for if label not in missed]
        return replace(
            row, kind="strong", lang=row.lang or "und", events=events, labels=sorted(located), complete_for=complete
        )

    def _aligner(self, row: Row) -> Aligner:
        language = row.lang.lower().split("-")[0]
        if not (self.model or language):
            raise OptionError(f"{row.audio} has no `lang`: add it, or choose an aligner with --model")
        usual = ENGLISH if language in ("en", "eng") else OTHERS
        name = self.model or usual
        adapter = _ADAPTERS.get(language, row.lang) if name == OTHERS else None
        return self._load(name, adapter)

    def _locate(self, row: Row) -> tuple[list[Timed], str]:
        """The events, and why any others are missing."""
        samples = load_audio(row.audio)
        aligner = self._aligner(row)
        if not 0.1 <= len(samples) / SAMPLE_RATE <= LONGEST_CLIP_S:
            return [], f"clip not between 0.1 and {LONGEST_CLIP_S} s"
        items = self._spelled(row.text, aligner)
        has_letters = any(map(str.isalpha, without_tags(row.text)))
        if has_letters and all(item.label for item in items):  # the model has none of them
            return [], _MISMATCH
        aligned = aligner.align(samples, [item.symbols for item in items])
        if aligned is None:
            return [], _MISMATCH
        times, confidence = aligned
        if confidence < LOWEST_CONFIDENCE:
            return [], _MISMATCH
        db = _levels(samples)
        events = []
        for first_tag, next_word in runs(np.array([bool(item.label) for item in items])):
            first = round(times[first_tag - 1][1] / STEP_S) if first_tag else 0
            stop = round(times[next_word][0] / STEP_S) if next_word < len(items) else len(db)
            events += sounds_in_pause(db, first, stop, [item.label for item in items[first_tag:next_word]])
        return events, "no sound in the pause"

    def _spelled(self, text: str, aligner: Aligner) -> list[_Item]:
        items = []
        for plain, name in pieces(text):
            spellings = map(aligner.spell, plain.split())
            items += [_Item(symbols) for symbols in spellings if symbols]
            if name:
                items.append(_Item([ANYTHING], str(self._labels(name))))
        return items


def sounds_in_pause(db: Floats, first: int, stop: int, labels: list[str]) -> list[Timed]:
    """The most energetic stretches between two words, one per label in order, or none if there are too few."""
    if first > 0:
        first += _dip(db[first : min(stop, first + WORD_TAIL)])
    if stop < len(db):
        stop -= _dip(db[max(first, stop - WORD_ONSET) : stop][::-1])
    pause = db[first:stop]
    if len(pause) < 3:
        return []
    loud = pause > max(float(np.percentile(db, 5)) + 4, float(pause.max()) - 27)
    for bridge in (15, 5, 1):
        found = [(a, b) for a, b in runs(loud, bridge) if b - a >= 3]
        if len(found) >= len(labels):
            break
    else:
        return []
    power = np.asarray(10 ** (pause / 10), np.float32)
    by_energy = sorted(found, key=lambda run: float(power[run[0] : run[1]].sum()))
    events = []
    for label, run in zip(labels, sorted(by_energy[-len(labels) :]), strict=True):
        start, end = _loudest(power, run, round(LONGEST_S.get(label, 4.0) / STEP_S))
        events.append((label, round((first + start) * STEP_S, 2), round((first + end) * STEP_S, 2)))
    return events


def _dip(db: Floats) -> int:
    """Steps until a word has died away: the first that is about as quiet as the quietest."""
    return int(np.argmax(db <= db.min() + 3)) if len(db) else 0


def _loudest(power: Floats, run: Run, longest: int) -> Run:
    first, stop = run
    if stop - first > longest:
        first += int(np.convolve(power[first:stop], np.ones(longest), "valid").argmax())
    return first, min(stop, first + longest)


def _levels(samples: Floats) -> Floats:
    return np.asarray(10 * np.log10(frame_power(samples, round(STEP_S * SAMPLE_RATE)) + 1e-12))
