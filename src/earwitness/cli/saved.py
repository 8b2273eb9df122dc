"""`earwitness convert` and `find`: working from saved results, without a model."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from earwitness.cli import options
from earwitness.cli.groups import Output
from earwitness.core.option import Option
from earwitness.errors import AudioError, FormatError, OptionError

if TYPE_CHECKING:
    from earwitness.core.records import Failure
    from earwitness.merge.result import Result

    Outcomes = Iterator[tuple[Result | Failure, Path | None]]

log = logging.getLogger(__name__)


def convert(
    results: options.Results,
    output: Output,
    words: options.Words = None,
    hide: options.Hide = None,
    thr: Annotated[list[str] | None, Option(metavar="CLASS=P,...", help="Leave out a class's weaker events.")] = None,
    min_prob: Annotated[float, Option(metavar="P", min=0, max=1, help="Leave out all weaker events.")] = 0.0,
    tags: options.Tags = None,
    times: options.Times = False,
) -> int:
    """Write saved results in other formats, or with other tags."""
    from dataclasses import replace

    from earwitness.cli.progress import ProgressBar
    from earwitness.core.class_names import resolve_class
    from earwitness.core.records import Failure
    from earwitness.curate.saved import Saved
    from earwitness.curate.selection import filtered
    from earwitness.formats.tag_table import choose_spelling
    from earwitness.output.sink import Sink
    from earwitness.pipeline.given_words import GivenWords

    saved, spelling = Saved(results), choose_spelling(tags, times)
    files, labels = saved.survey
    hidden = {resolve_class(name, labels) for name in options.split_list(hide)}
    thresholds = {resolve_class(name, labels): value for name, value in options.parse_thresholds(thr).items()}
    if not all(0 <= value <= 1 for value in thresholds.values()):
        raise OptionError("a threshold must be from 0 to 1")
    if output.format or output.out_dir:
        saved.check_distinct()
    given = GivenWords(words, files) if words else None
    sink = Sink(output, files, [], [*saved.paths, *(given.files if given else ())])
    failures = 0

    def converted() -> "Outcomes":
        nonlocal failures
        for outcome, audio in saved.read():
            if isinstance(outcome, Failure):
                log.warning("%s has no result: %s", outcome.file, outcome.error)
            elif given or hidden or thresholds or min_prob or tags or times:
                try:
                    outcome = filtered(given.add_to(outcome) if given else outcome, hidden, thresholds, min_prob)
                    outcome = replace(outcome, spelling=spelling)
                except FormatError as error:
                    failures += 1
                    outcome = Failure(outcome.file or "", str(error))
                    log.error("%s: %s", outcome.file, error)
            yield outcome, audio

    with ProgressBar(len(files)) as bar:
        unwritten = sink.take(converted(), bar)
    return int(failures + unwritten > 0)


def find(
    results: options.Results,
    has: Annotated[list[str] | None, Option(metavar="CLASS,...", help="It has all of these.")] = None,
    without: Annotated[
        list[str] | None, Option("--no", "--without", metavar="CLASS,...", help="And none of these.")
    ] = None,
    min_prob: Annotated[float, Option(metavar="P", min=0, max=1, help="What --has needs of an event.")] = 0.0,
    min_seconds: Annotated[float, Option(metavar="S", min=0, help="What --has needs of a class in all.")] = 0.0,
    clips: Annotated[Path | None, Option(metavar="DIR", help="Cut a WAV clip round each --has event.")] = None,
    pad: Annotated[float, Option(metavar="S", min=0, help="A clip's seconds before and after its event.")] = 0.5,
    json: Annotated[
        Path | None, Option("--json", metavar="OUT.jsonl", help="Their records, in place of names.")
    ] = None,
) -> int:
    """List the files that have some sounds and lack others, or cut clips of those sounds."""
    from earwitness.cli.progress import ProgressBar
    from earwitness.core.class_names import resolve_class
    from earwitness.core.records import Failure
    from earwitness.curate.saved import Saved
    from earwitness.curate.selection import Query
    from earwitness.files.output_names import mirror
    from earwitness.output.sink import Sink

    saved = Saved(results)
    files, labels = saved.survey
    wanted, unwanted = ([resolve_class(n, labels) for n in options.split_list(names)] for names in (has, without))
    if not (wanted or (unwanted and not clips)):
        raise OptionError("--clips needs --has CLASS" if clips else "say what to find, such as --has laugh --no music")
    if clips:
        saved.check_distinct()
    query, stems = Query(wanted, unwanted, min_prob, min_seconds), mirror(files if clips else [])
    failures = 0

    def found() -> "Outcomes":
        nonlocal failures
        for result, audio in saved.read(words=bool(clips or json)):
            if isinstance(result, Failure):
                log.warning("%s has no result: %s", result.file, result.error)
            elif not clips:
                yield from [(result, audio)] if query.matches(result) else []
            elif spans := list(query.clips(result, pad)):
                from earwitness.curate.clips import cut_clips

                try:
                    stem = clips / stems[result.file or ""]
                    yield from (
                        (clip, None) for clip in cut_clips(result, audio or Path(str(result.file)), spans, stem)
                    )
                except AudioError as error:
                    failures += 1
                    log.error("%s: %s", result.file, error)

    if json:
        Sink(Output(json), files, [], saved.paths).take(found(), ProgressBar(0))
    else:
        for result, _ in found():
            print(result.file)
    return int(failures > 0)
