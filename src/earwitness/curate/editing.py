"""Turning sounds down or cutting them out, and leaving every other sample as it is."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earwitness.audio import Recording
from earwitness.audio.levels import FRAME_S
from earwitness.audio.original import Block, Original
from earwitness.audio.recording import check_rereadable
from earwitness.core.class_names import any_class, resolve_class
from earwitness.core.filters import EventFilter, resolve_classes
from earwitness.core.intervals import join, runs, subtract
from earwitness.core.records import Annotations, Event, Progress
from earwitness.detect.detector import Detector
from earwitness.errors import OptionError
from earwitness.files.atomic import identity
from earwitness.formats.reader import read_annotations
from earwitness.merge.placement import LONGEST_WORD_S
from earwitness.pipeline.namesakes import entry_for

Span = tuple[float, float]

SPEECH = 0.25  # the detector's probability from which a frame is protected: low, since a cough masks speech
SPEECH_MARGIN_S = 0.04
SHORTEST_EDIT_S = 0.05

log = logging.getLogger(__name__)


class Change(NamedTuple):
    """A stretch of the input that was turned down by `db`, or cut out if that is infinite."""

    start: float
    end: float
    label: str
    db: float


def edit(
    source: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    attenuate: Mapping[str, float] | None = None,
    cut: Iterable[str] = (),
    labels: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
    fade: float = 0.02,
    protect_speech: bool = True,
    detector: Detector | None = None,
    track: int | None = None,
    progress: Progress | None = None,
) -> list[Change]:
    """Copy `source` with classes turned down by so many dB, or cut. `labels` replace the detector's events."""
    source, out = Path(source), Path(out)
    if identity(out) in (identity(source), identity(labels or source)):
        raise OptionError(f"writing {out} would replace an input: choose another name")
    if not 0 <= fade <= 1:
        raise OptionError(f"a fade lasts from 0 to 1 s, got {fade}")
    check_rereadable(source)
    detects = protect_speech or not labels
    original = Original(source, track, quiet=detects)  # the detector's pass gives the same warnings
    original.encoding(out)
    detector = detector or Detector.from_pretrained()
    given = Annotations()
    if labels:
        given = entry_for(str(source), read_annotations(Path(labels), encoding), Path(labels))
    events: list[Event] = [event | {"label": any_class(event["label"])} for event in given.events]
    events = EventFilter(min_prob=detector.filter.min_prob)(events)
    amounts = _amounts(attenuate or {}, cut, [*detector.classes, *(event["label"] for event in events)])
    if not labels:
        _check_reported(amounts, detector)
    # A long word has probably swallowed a pause, and an estimated one has no times of its own.
    speech = [(w.start, w.end) for w in given.words or [] if w.end - w.start <= LONGEST_WORD_S and not w.estimated]
    if detects:
        detected, detected_speech = _events_and_speech(detector, Recording(source, track=track), progress)
        speech += detected_speech
        if not labels:
            events = detected
    changes = plan(events, amounts, speech if protect_speech else [])
    original.save(out, apply(original, changes, fade))
    duration = original.position / original.rate
    changes = [change._replace(end=min(change.end, duration)) for change in changes if change.start < duration]
    _log_totals(amounts, events, changes)
    return changes


def _check_reported(labels: Iterable[str], detector: Detector) -> None:
    for label in labels:
        if label not in detector.thresholds:
            raise OptionError(f"the detector does not report {label}: give it a threshold, or give labels")


def _log_totals(labels: Iterable[str], events: list[Event], changes: list[Change]) -> None:
    for label in labels:
        spans = join((event["start"], event["end"]) for event in events if event["label"] == label)
        marked = sum(end - start for start, end in spans)
        done = sum(change.end - change.start for change in changes if change.label == label)
        spared = "; the rest is too near speech, or too short" if done < marked - 0.05 else ""
        log.info("%s: edited %.1f s of %.1f s%s", label, done, marked, spared)


def _amounts(attenuate: Mapping[str, float], cut: Iterable[str], present: list[str]) -> dict[str, float]:
    """`breath=-18` means what `breath=18` does."""
    amounts = {resolve_class(name, present): abs(db) for name, db in attenuate.items()}
    if wrong := [label for label, db in amounts.items() if not db < math.inf]:
        raise OptionError(f"the attenuation of {wrong[0]} must be a number of dB")
    for label in resolve_classes(cut, present):
        if amounts.setdefault(label, math.inf) < math.inf:
            raise OptionError(f"{label} cannot be both turned down and cut")
    if not amounts:
        raise OptionError("nothing to do: name a class to attenuate or to cut")
    return amounts


def _events_and_speech(
    detector: Detector, recording: Recording, progress: Progress | None
) -> tuple[list[Event], list[Span]]:
    scan = detector.scan(recording, progress)
    flags = [stretch.speech >= SPEECH for stretch in scan]
    spoken = runs(np.concatenate([np.zeros(0, bool), *flags]))
    speech = [(round(a * FRAME_S - SPEECH_MARGIN_S, 3), round(b * FRAME_S + SPEECH_MARGIN_S, 3)) for a, b in spoken]
    return detector.result(recording, scan.events).events, speech


def plan(events: list[Event], amounts: Mapping[str, float], speech: list[Span]) -> list[Change]:
    """Changes that touch neither speech nor each other, in order. Where classes overlap, the stronger one wins."""
    changes: list[Change] = []
    for label, db in sorted(amounts.items(), key=lambda pair: -pair[1]):
        spans = [(event["start"], event["end"]) for event in events if event["label"] == label and db]
        free = subtract(spans, [*speech, *(change[:2] for change in changes)])
        changes += [Change(start, end, label, db) for start, end in free if end - start >= SHORTEST_EDIT_S]
    return sorted(changes)


def apply(original: Original, changes: list[Change], fade: float) -> Iterator[Block]:
    """Fades lie inside a change. A cut leaves one crossfade, of its own first and last samples."""
    for change in changes:
        first = math.ceil(change.start * original.rate - 1e-6)
        stop = math.floor(change.end * original.rate + 1e-6)
        ramp = min(round(fade * original.rate), (stop - first) // 2)
        yield from original.until(first)
        if change.db == math.inf:
            head = original.read(ramp)
            original.skip_to(stop - ramp)
            tail = original.read(ramp)
            rise = _rise(np.arange(len(head)), len(head))
            yield head * (1 - rise) + np.pad(tail, ((0, len(head) - len(tail)), (0, 0))) * rise
            continue
        for block in original.until(stop):
            at = np.arange(original.position - len(block), original.position)
            from_edge = np.minimum(at - first, stop - 1 - at)
            yield block * (1 - (1 - 10 ** (-change.db / 20)) * _rise(from_edge, ramp))
    yield from original.until(math.inf)


def _rise(samples: Block, length: int) -> Block:
    """A raised cosine from 0 to 1 over `length` samples, as a column."""
    return np.asarray(np.sin(np.pi / 2 * np.minimum(1, (samples + 1) / (length + 1)))[:, None] ** 2)
