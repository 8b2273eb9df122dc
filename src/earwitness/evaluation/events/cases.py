"""Pairing references with saved results, or with a detector's."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from earwitness.audio import Recording
from earwitness.core.records import Annotations
from earwitness.corpus.audio_files import naming_audio
from earwitness.detect.detector import Detector
from earwitness.errors import EarwitnessError, FormatError
from earwitness.evaluation.events.report import Case
from earwitness.evaluation.pairing import pair_by_name
from earwitness.evaluation.references import Reference
from earwitness.formats.results import read_results
from earwitness.merge.result import Result
from earwitness.pipeline.namesakes import check_about


def with_results(references: Sequence[Reference], path: Path) -> Iterator[Case]:
    """A missing result is an error, and so is one of a namesake or of a part of the recording."""
    results: dict[str, list[Result]] = {}
    for outcome in read_results(path, words=False):
        of_that_file = results.setdefault(outcome.file or "", [])
        if isinstance(outcome, Result):
            of_that_file.append(outcome)
    pairs = pair_by_name([str(reference.audio) for reference in references], results)
    for reference in references:
        name = pairs.get(str(reference.audio))
        if name is None or not results[name]:
            raise EarwitnessError(f"{path} has no events for {reference.audio}: run `earwitness detect` on it")
        if any(each.offset is not None for each in results[name]):
            raise FormatError(f"{path} is about a part of {name}: run `earwitness detect` on the whole recording")
        if len({(each.fingerprint, each.duration) for each in results[name]}) > 1:
            raise FormatError(f"{path} is about several recordings that are all named {name}")
        result = results[name][-1]
        with naming_audio(reference.audio):
            identity = Annotations(fingerprint=result.fingerprint, duration=result.duration)
            check_about(str(reference.audio), name, identity, path)
        yield Case(result.duration, reference.events, result.events, reference.complete_for)


def with_detector(references: Sequence[Reference], detector: Detector) -> Iterator[Case]:
    for reference in references:
        with naming_audio(reference.audio):
            recording = Recording(reference.audio)
            scan = detector.scan(recording)
            probs = [stretch.classes for stretch in scan]
        result = detector.result(recording, scan.events)
        scores = dict(zip(detector.classes, np.concatenate(probs).T, strict=True)) if probs else {}
        yield Case(result.duration, reference.events, result.events, reference.complete_for, scores)
