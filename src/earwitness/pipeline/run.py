"""A whole run: from the inputs that a user names, through the pipeline or a cluster, to the outputs."""

import logging
import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from earwitness.audio.container import is_pipe
from earwitness.audio.track import is_readable
from earwitness.core.records import Failure, Input, Progress
from earwitness.errors import OptionError
from earwitness.files.inputs import find_inputs
from earwitness.files.path_lists import is_list
from earwitness.merge.result import Outcome
from earwitness.output.options import Outputs
from earwitness.output.sink import Sink, Summary
from earwitness.pipeline.options import Options
from earwitness.pipeline.pipeline import Pipeline, spelling_for

if TYPE_CHECKING:
    from earwitness.pipeline.cluster import Cluster
    from earwitness.pipeline.transcripts import GivenFiles

log = logging.getLogger(__name__)


def run(
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    options: Options | None = None,
    outputs: Outputs | None = None,
    *,
    resume: bool = False,
    ray: str | None = None,
    progress: Progress | None = None,
    on_result: Callable[[Outcome], None] | None = None,
) -> Summary:
    """What the commands do with files, folders, globs and lists. Outputs are checked before any model is loaded.

    `progress` is told how many inputs are done, and their number. `on_result` gets each new Result or Failure in order.
    """
    options, outputs = options or Options(), outputs or Outputs()
    names = [os.fspath(inputs)] if isinstance(inputs, str | os.PathLike) else [os.fspath(name) for name in inputs]
    if (ray or resume) and any(map(is_pipe, names)):
        raise OptionError("a cluster and resuming need files, not a pipe")
    items = find_inputs(names)
    given = _given_files(options, items)
    other_inputs = [*map(Path, filter(is_list, names)), *(given.files if given else ())]
    with ExitStack() as stack:
        sink = stack.enter_context(Sink(outputs, items, names, other_inputs, resume=resume))
        worker = _start(options, items, ray, stack)
        to_do = list(range(len(items)))
        if resume:
            from earwitness.pipeline.resume import take_up

            to_do = take_up(sink, items, options.settings(), worker.detector_name)
        pending = (items[position] for position in to_do)
        if given:
            pending = (given.attach(item) for item in pending)

        def report(done: float) -> None:
            if progress:
                progress(min(done, len(to_do)), len(to_do))

        report(0)
        for position, outcome in zip(to_do, worker.process_many(pending, report), strict=True):
            if isinstance(outcome, Failure):
                log.error("%s: %s", outcome.file, outcome.error)
            sink.add(outcome, position)
            if on_result:
                on_result(outcome)
        report(len(to_do))
        return sink.finish()


def _given_files(options: Options, items: list[Input | Failure]) -> "GivenFiles | None":
    if not options.has_given_files:
        return None
    from earwitness.pipeline.transcripts import GivenFiles

    return GivenFiles(options, [item.file for item in items if isinstance(item, Input)])


def _start(options: Options, items: list[Input | Failure], ray: str | None, stack: ExitStack) -> "Pipeline | Cluster":
    spelling = spelling_for(options)
    if ray:
        from earwitness.pipeline.cluster import Cluster, connected

        return Cluster(stack.enter_context(connected(ray)), options, spelling)
    files = (item.file for item in items if isinstance(item, Input))
    if (options.whisper or options.captions) and not any(is_readable(file, options.track) for file in files):
        options = replace(options, asr_model=None, captions=False)  # the errors need no download
    return Pipeline(options, spelling=spelling)
