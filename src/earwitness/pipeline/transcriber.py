"""The pipeline as Python users call it: once, or loaded for many recordings."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from earwitness.audio import Recording, Source
from earwitness.audio.container import is_pipe
from earwitness.core.records import SAMPLE_RATE, Annotations, Input, Progress
from earwitness.detect.detector import Detector
from earwitness.errors import OptionError
from earwitness.files.batch import as_inputs
from earwitness.files.text import check_word_length, place
from earwitness.merge.result import Outcome, Result
from earwitness.merge.segments import Segment
from earwitness.merge.words import as_words
from earwitness.pipeline.options import Options
from earwitness.pipeline.pipeline import Pipeline
from earwitness.pipeline.transcripts import GivenFiles

Words = str | os.PathLike[str] | Iterable[Any]  # a transcript's file or folder, or (word, start, end) items

_OF_THE_DETECTOR = {"model", "profile", "thresholds", "hide", "min_prob"}


class Transcriber:
    """A detector and a recogniser, loaded once for many recordings. It takes the options of `transcribe`."""

    def __init__(
        self,
        detector: Detector | None = None,
        asr_model: str | Path | None = "small",
        *,
        language: str | None = None,
        vad: bool = True,
        beam: int | None = None,
        prompt: str | None = None,
        hotwords: Sequence[str] | None = None,
        translate: bool = False,
        verbatim: bool = False,
        words: str | Path | None = None,
        encoding: str | None = None,
        channels: str = "mix",
        tags: str | Path | None = None,
        times: bool = False,
        pauses: bool = False,
        speakers: str | int | Path | None = None,
        speaker_model: str | Path | None = None,
        voices: Mapping[str, str | Path] | None = None,
        captions: bool | str | Path = False,
        model: str | Path | None = None,
        profile: str = "balanced",
        thresholds: Mapping[str, float] | None = None,
        hide: Iterable[str] = (),
        min_prob: float = 0.0,
        track: int | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        options = Options.among(locals())
        if detector and (ignored := sorted(_OF_THE_DETECTOR & options.settings().keys())):
            raise OptionError(f"{ignored[0]} cannot change a loaded detector: give it to Detector.from_pretrained")
        self._pipeline = Pipeline(options, detector)

    def transcribe(
        self,
        source: Source,
        *,
        sample_rate: int = SAMPLE_RATE,
        track: int | None = None,
        words: Words | None = None,
        progress: Progress | None = None,
    ) -> Result:
        """A file, or an array at `sample_rate`. `progress` is told the seconds that are done, and their total."""
        given = _given(source, words, self._pipeline.options)
        return self._pipeline.process(
            source, sample_rate=sample_rate, track=track, words=given.words, turns=given.turns, progress=progress
        )

    def segments(
        self, source: Source, *, sample_rate: int = SAMPLE_RATE, track: int | None = None
    ) -> Iterator[Segment]:
        """The segments of `transcribe(source)`, each as soon as it is ready. No work is done ahead of the caller."""
        given = _given(source, None, self._pipeline.options)
        segments: list[Segment] = []
        sent = 0
        results = self._pipeline.process_gradually(
            source, sample_rate=sample_rate, track=track, words=given.words, turns=given.turns
        )
        for result in results:
            segments = result.segments
            settled = segments[sent:-1]  # the last may yet grow
            yield from settled
            sent += len(settled)
        yield from segments[sent:]

    def transcribe_many(
        self, inputs: Iterable[str | os.PathLike[str]], *, track: int | None = None
    ) -> Iterator[Outcome]:
        """A result for each file, in order, or a Failure. Short files share the decoder's batches."""
        options, items = self._pipeline.options, as_inputs(inputs)
        if options.has_given_files:
            listed = list(items)
            items = map(GivenFiles(options, [item.file for item in listed]).attach, listed)
        return self._pipeline.process_many(items, track=track)


def transcribe(
    source: Source,
    *,
    asr_model: str | Path | None = "small",
    language: str | None = None,
    vad: bool = True,
    beam: int | None = None,
    prompt: str | None = None,
    hotwords: Sequence[str] | None = None,
    translate: bool = False,
    verbatim: bool = False,
    words: Words | None = None,
    encoding: str | None = None,
    channels: str = "mix",
    tags: str | Path | None = None,
    times: bool = False,
    pauses: bool = False,
    speakers: str | int | Path | None = None,
    speaker_model: str | Path | None = None,
    voices: Mapping[str, str | Path] | None = None,
    captions: bool | str | Path = False,
    model: str | Path | None = None,
    profile: str = "balanced",
    thresholds: Mapping[str, float] | None = None,
    hide: Iterable[str] = (),
    min_prob: float = 0.0,
    track: int | None = None,
    device: str = "auto",
    threads: int | None = None,
    sample_rate: int = SAMPLE_RATE,
    progress: Progress | None = None,
) -> Result:
    """The whole job in one call, with the options of the command. `captions` may name a captioner."""
    options = Options.among(locals())
    if words is not None and not isinstance(words, str | os.PathLike):
        options = replace(options, words=None, asr_model=None)
    if isinstance(source, str | os.PathLike) and not is_pipe(source):
        Recording(source, track=track)  # a bad file fails before any download
    given = _given(source, words, options)
    return Pipeline(options).process(
        source, sample_rate=sample_rate, words=given.words, turns=given.turns, progress=progress
    )


def _given(source: Source, words: Words | None, options: Options) -> Input:
    """The source with its words and turns, from the call or from the options."""
    item = Input(os.fspath(source) if isinstance(source, str | os.PathLike) else "")
    if isinstance(words, str | os.PathLike):
        options = replace(options, words=os.fspath(words))
    elif words is not None:
        listed = as_words(words)
        with place("the words"):
            for word in listed:
                check_word_length(word.word)
        item, options = replace(item, words=Annotations(listed)), replace(options, words=None)
    return GivenFiles(options, [item.file]).complete(item)
