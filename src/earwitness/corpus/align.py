"""Times for tags that are written inside transcripts: first the pause, from the words, then the sound in it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import groupby

import numpy as np

from earwitness.audio import load_audio
from earwitness.audio.levels import frame_power
from earwitness.core.class_names import ClassMapper
from earwitness.core.intervals import Run, runs
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.ctc import ANYTHING, Aligner
from earwitness.corpus.manifest import Row, Timed
from earwitness.errors import AudioError, OptionError

ENGLISH, OTHERS = "facebook/wav2vec2-base-960h", "facebook/mms-1b-all"
# MMS names its adapters by ISO 639-3. Any other `lang` is passed on as it is.
_ADAPTERS = {"ar": "ara", "de": "deu", "es": "spa", "fr": "fra", "hi": "hin", "it": "ita", "ja": "jpn", "ko": "kor"}
_ADAPTERS |= {"nl": "nld", "pl": "pol", "pt": "por", "ru": "rus", "tr": "tur", "zh": "cmn-script_simplified"}

STEP_S = 0.02
LONGEST_CLIP_S, LOWEST_CONFIDENCE = 60, 0.05
LONGEST_S = {"sniff": 1.0, "breath": 1.5, "throat_clear": 2.0, "cough": 3.0, "sigh": 3.0, "sneeze": 2.0}  # others: 4
WORD_TAIL, WORD_ONSET = 12, 6  # steps that a word may last after its last letter's spike, and before its first
_TAG = re.compile(r"\[([^\[\]]+)\]")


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
            tags = [self._labels(name) for name in _TAG.findall(row.text)] if row.kind == "tagged" else []
            try:
                events, failure = self._locate(row) if tags else ([], "")
            except AudioError as error:
                events, failure = [], str(error)
            self.counts += Counter({"located": len(events), failure: len(tags) - len(events)})
            missed = Counter(tags) - Counter(label for label, _, _ in events)
            complete = [label for label in row.complete_for if label not in missed]
            values = {"events": events, "labels": sorted({e[0] for e in events}), "complete_for": complete}
            yield replace(row, kind="strong", lang=row.lang or "und", **values) if events else row  # type: ignore[arg-type]

    def _aligner(self, row: Row) -> Aligner:
        language = row.lang.lower().split("-")[0]
        if not (self.model or language):
            raise OptionError(f"{row.audio} has no `lang`: add it, or choose an aligner with --model")
        name = self.model or (ENGLISH if language in ("en", "eng") else OTHERS)
        return self._load(name, _ADAPTERS.get(language, row.lang) if name == OTHERS else None)

    def _locate(self, row: Row) -> tuple[list[Timed], str]:
        """The events, and why any others are missing."""
        samples, aligner = load_audio(row.audio), self._aligner(row)
        if not 0.1 <= len(samples) / SAMPLE_RATE <= LONGEST_CLIP_S:
            return [], f"clip not between 0.1 and {LONGEST_CLIP_S} s"
        items: list[tuple[str | None, list[int]]] = []
        for index, part in enumerate(_TAG.split(row.text)):
            if index % 2:
                items.append((self._labels(part), [ANYTHING]))
            else:
                items += [(None, symbols) for word in part.split() if (symbols := aligner.spell(word))]
        unspelled = all(label for label, _ in items) and any(map(str.isalpha, _TAG.sub("", row.text)))
        aligned = None if unspelled else aligner.align(samples, [symbols for _, symbols in items])
        if aligned is None or aligned[1] < LOWEST_CONFIDENCE:
            return [], "text does not match the audio"
        times, db, events = aligned[0], _levels(samples), []
        for is_tag, group in groupby(range(len(items)), lambda index: items[index][0] is not None):
            if is_tag:
                places = list(group)
                first = round(times[places[0] - 1][1] / STEP_S) if places[0] else 0
                stop = round(times[places[-1] + 1][0] / STEP_S) if places[-1] + 1 < len(items) else len(db)
                events += sounds_in_pause(db, first, stop, [str(items[index][0]) for index in places])
        return events, "no sound in the pause"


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
    chosen = sorted(sorted(found, key=lambda run: float(power[run[0] : run[1]].sum()))[-len(labels) :])
    spans = [
        _loudest(power, run, round(LONGEST_S.get(label, 4.0) / STEP_S))
        for label, run in zip(labels, chosen, strict=True)
    ]
    return [
        (label, round((first + a) * STEP_S, 2), round((first + b) * STEP_S, 2))
        for label, (a, b) in zip(labels, spans, strict=True)
    ]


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
