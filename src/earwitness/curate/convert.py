"""Saved results in other formats, with other words or tags, or with fewer events."""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from earwitness.asr.given import GivenWords
from earwitness.core import taxonomy
from earwitness.core.filters import EventFilter
from earwitness.core.records import Input, Progress
from earwitness.curate.saved import Results, Saved
from earwitness.errors import AudioError, FormatError
from earwitness.files.batch import failure
from earwitness.formats.older_results import classes_looked_for
from earwitness.formats.tag_table import choose_spelling
from earwitness.merge.result import Outcome, Result
from earwitness.merge.speakers import renamed
from earwitness.output.options import Outputs
from earwitness.output.recordings import open_recording
from earwitness.output.sink import Sink, Summary
from earwitness.pipeline.add_speakers import SpeakerStage
from earwitness.pipeline.add_words import add_words
from earwitness.pipeline.options import Options
from earwitness.pipeline.transcripts import GivenFiles

log = logging.getLogger(__name__)


def convert(
    results: Results,
    outputs: Outputs | None = None,
    *,
    words: str | Path | None = None,
    encoding: str | None = None,
    hide: Iterable[str] = (),
    thresholds: Mapping[str, float] | None = None,
    min_prob: float = 0.0,
    tags: str | Path | None = None,
    times: bool = False,
    pauses: bool = False,
    speakers: str | int | Path | None = None,
    speaker_model: str | Path | None = None,
    voices: Mapping[str, str | Path] | None = None,
    rename: Mapping[str, str] | None = None,
    progress: Progress | None = None,
    on_result: Callable[[Outcome], None] | None = None,
) -> Summary:
    """What the command does. A result keeps its spelling unless `tags` or `times` give another.

    Saved error records pass through, and do not count as failed.
    """
    options = Options.among(locals())
    saved, outputs = Saved(results), outputs or Outputs()
    spelling = choose_spelling(tags, times) if tags or times else None
    inputs = saved.survey.inputs
    recordings = [item.file for item in inputs if isinstance(item, Input)]
    event_filter = EventFilter.from_options(saved.survey.labels, hide, thresholds, min_prob)
    if outputs.writes_files:
        saved.check_distinct()
    if rename and not (speakers or words or voices):  # which bring names of their own
        saved.check_speakers(rename)
    given_files = GivenFiles(options, recordings)
    speaker_stage = SpeakerStage(options) if options.speakers or options.voices else None

    def changed(result: Result, item: Input, folder: Path | None) -> Result:
        item = given_files.complete(item)
        if item.words:
            result = add_words(result, GivenWords(item.words, result.language).recognise(), event_filter)
        result = _filtered(result, event_filter)
        if speaker_stage:
            result = speaker_stage(result, partial(open_recording, result, folder), item.turns)
        chosen = spelling or result.spelling
        return replace(renamed(result, rename or {}), spelling=replace(chosen, pauses=pauses or chosen.pauses))

    other_inputs = [*saved.paths, *given_files.files]
    with Sink(outputs, inputs, other_inputs=other_inputs) as sink:
        for position, ((outcome, folder), item) in enumerate(zip(saved.read(), inputs, strict=True)):
            if not isinstance(outcome, Result):
                log.warning("%s has no result: %s", outcome.file, outcome.error)
            elif isinstance(item, Input):
                try:
                    outcome = changed(outcome, item, folder)
                except (FormatError, AudioError) as error:
                    outcome = failure(item, error)
                    log.error("%s: %s", item.file, error)
            sink.add(outcome, position, folder)
            if progress:
                progress(position + 1, len(inputs))
            if on_result:
                on_result(outcome)
        summary = sink.finish()
    return replace(summary, failed=len(recordings) - summary.results)


def _filtered(result: Result, event_filter: EventFilter) -> Result:
    looked_for = result.looked_for
    if event_filter.hidden:
        before = classes_looked_for(result) or taxonomy.CLASSES
        looked_for = [label for label in before if label not in event_filter.hidden]
    return replace(result, events=event_filter(result.events), looked_for=looked_for)
