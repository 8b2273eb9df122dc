"""Audio files beside tables of their labels."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from earwitness.corpus.label_files import read_label_folder, united
from earwitness.corpus.manifest import Row, Timed, read_manifest
from earwitness.corpus.sources import parquet
from earwitness.corpus.sources.import_run import ImportRun
from earwitness.files.media import is_media


def corpus(run: ImportRun) -> Iterator[Row]:
    """A manifest that is already in our terms, with or without a version."""
    for row in read_manifest(run.path / "manifest.jsonl" if run.path.is_dir() else run.path):
        if Path(row.audio).is_file():
            yield row
        else:
            run.skipped["no such file"].append(row.audio)


def dcase(run: ImportRun) -> Iterator[Row]:
    """Every class that the tables name anywhere is taken to be marked everywhere."""
    files, marked = _labelled_files(run)
    clips = [(audio, run.events(events)) for audio, _, events in files]
    named = {label for label, _, _ in run.events((tier, 0, 0) for tier in marked)}
    named |= {label for _, events in clips for label, _, _ in events}
    for audio, events in clips:
        yield from run.row(audio, "strong", events=events, complete_for=sorted(named), lang="und")


def audioset(run: ImportRun) -> Iterator[Row]:
    """The Hub's parquet copy, or Google's tables beside clips named by segment or by video."""
    if parquet.files(run):
        yield from parquet.audioset(run)
        return
    for audio, segment, events in _labelled_files(run, by_video=True)[0]:
        video = segment.rpartition("_")[0]
        yield from run.row(
            audio, "strong", video, events=run.events(events), complete_for=run.labels.classes, lang="und"
        )


def _labelled_files(run: ImportRun, by_video: bool = False) -> tuple[list[tuple[Path, str, list[Timed]]], set[str]]:
    """Each recording with its name in the tables and its events, and the labels that have tiers."""
    files = read_label_folder(run.path, lambda name: bool(run.recordings.closest(name)))
    for path in [*files.others, *sorted(files.transcripts)]:
        run.skipped["not a table of events"].append(str(path))
    sources = defaultdict(list)
    for table, name, events in files.found:
        if table in files.transcripts:  # nothing says that its recording has no events
            continue
        stem = Path(name).stem if is_media(name) else Path(name).name
        other_stems = [f"Y{stem}"]  # DESED's clips begin with Y
        segment = ""
        if by_video:
            other_stems.append(stem.rpartition("_")[0])
            segment = stem
        spellings = [name, *(str(Path(name).parent / other) for other in other_stems if other)]
        matches = (run.recording_named(spelling, table.parent) for spelling in spellings)
        audio = next(filter(None, matches), None)
        if audio:
            sources[audio, segment].append((table, events))
        else:
            run.skipped["no audio file of that name"].append(name)
    return [(audio, segment, united(found)) for (audio, segment), found in sources.items()], files.marked
