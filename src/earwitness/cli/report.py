"""Running a job on many recordings, for the command line."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from earwitness.audio import many
from earwitness.audio.container import is_pipe, is_readable
from earwitness.cli.groups import Output, Running
from earwitness.cli.progress import ProgressBar
from earwitness.core.records import Failure
from earwitness.errors import OptionError
from earwitness.files.inputs import find_inputs, is_list, path_key
from earwitness.merge.result import Result
from earwitness.output.sink import Sink
from earwitness.pipeline.jobs import Finisher, Job, Worker

if TYPE_CHECKING:
    from earwitness.pipeline.cluster import Cluster

log = logging.getLogger(__name__)


def report(job: Job, names: list[str], output: Output, running: Running) -> int:
    """Gives the exit status. Inputs and outputs are checked before any model is loaded."""
    inputs = find_inputs(names)
    files = [item for item in inputs if isinstance(item, str)]
    if (running.ray or running.resume) and any(map(is_pipe, names)):
        raise OptionError("--ray and --resume need files, not a pipe")
    finisher, settings = Finisher(job, files), job.settings()
    others = [*map(Path, filter(is_list, names)), *(finisher.given.files if finisher.given else ())]
    sink = Sink(output, files, names, others, resume=running.resume)
    failures = 0

    def finished(outcomes: Iterable[Result | Failure]) -> Iterator[tuple[Result | Failure, Path | None]]:
        nonlocal failures
        for outcome in outcomes:
            try:
                if isinstance(outcome, Result):
                    outcome = replace(finisher.finish(outcome, worker.hidden), settings=settings)
            except Exception as error:
                outcome = many.failure(outcome.file or "", error)
            if isinstance(outcome, Failure):
                failures += 1
                log.error("%s: %s", outcome.file, outcome.error)
            yield outcome, Path(outcome.file) if outcome.file and os.path.isfile(outcome.file) else None

    with ExitStack() as stack:
        if (
            (job.asr_model or job.captioner)
            and not running.ray
            and not any(is_readable(file, job.track) for file in files)
        ):
            job = replace(job, asr_model=None, captioner=None)  # the errors need no Whisper, and so no download
        worker = _start(job, running.ray, stack)
        if running.resume:
            done = set()
            for outcome in stack.enter_context(sink.resumed(settings, worker.detector_name)):
                done.add(path_key(outcome))
                failures += isinstance(outcome, Failure)
            inputs = [item for item in inputs if path_key(item) not in done]
            log.info("resuming: %d done (%d of them failed), %d to do", len(done), failures, len(inputs))
        bar = stack.enter_context(ProgressBar(len(inputs)))
        unwritten = sink.take(finished(worker.run(map(finisher.checked, inputs), bar.reading)), bar)
    return int(failures + unwritten > 0)


def _start(job: Job, address: str | None, stack: ExitStack) -> "Worker | Cluster":
    if not address:
        return Worker(job)
    from earwitness.pipeline.cluster import Cluster, connected

    return Cluster(stack.enter_context(connected(address)), job)
