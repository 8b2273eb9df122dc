"""Audio files beside tables of their labels."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from earwitness.corpus.label_files import read_label_folder, united
from earwitness.corpus.manifest import Row, Timed, read_manifest
from earwitness.corpus.sources import parquet
from earwitness.corpus.sources.job import Job
from earwitness.files.media import is_media
from earwitness.files.pairing import NameIndex


def corpus(job: Job) -> Iterator[Row]:
    """A manifest that is already in our terms, with or without a version."""
    for row in read_manifest(job.path / "manifest.jsonl" if job.path.is_dir() else job.path):
        if Path(row.audio).is_file():
            yield row
        else:
            job.skipped["no such file"].append(row.audio)


def dcase(job: Job) -> Iterator[Row]:
    """Every class that the tables name anywhere is taken to be marked everywhere."""
    files, marked = _labelled_files(job)
    clips = [(audio, job.events(events)) for audio, _, events in files]
    tiers = job.events((label, 0, 0) for label in marked)
    named = sorted({label for events in (tiers, *(events for _, events in clips)) for label, _, _ in events})
    for audio, events in clips:
        yield from job.row(audio, "strong", events=events, complete_for=named, lang="und")


def audioset(job: Job) -> Iterator[Row]:
    """The Hub's parquet copy, or Google's tables beside clips named by segment or by video."""
    if parquet.files(job):
        yield from parquet.audioset(job)
        return
    for audio, segment, events in _labelled_files(job, by_video=True)[0]:
        video = segment.rpartition("_")[0]
        yield from job.row(
            audio, "strong", video, events=job.events(events), complete_for=job.labels.classes, lang="und"
        )


def _labelled_files(job: Job, by_video: bool = False) -> tuple[list[tuple[Path, str, list[Timed]]], set[str]]:
    """Each recording with its name in the tables and its events, and the labels that have tiers."""
    recordings = NameIndex(map(str, job.audio_files()))
    files = read_label_folder(job.path, lambda name: bool(recordings.closest(name)))
    for path in [*files.others, *sorted(files.transcripts)]:
        job.skipped["not a table of events"].append(str(path))
    sources = defaultdict(list)
    for table, name, events in files.found:
        if table in files.transcripts:  # nothing says that its recording has no events
            continue
        path = table.parent / name
        stem = path.stem if is_media(name) else path.name
        others = [f"Y{stem}", *([stem.rpartition("_")[0]] if by_video else [])]  # DESED's clips begin with Y
        names = (str(path), *(str(path.parent / other) for other in others if other))
        if audio := next(filter(None, map(recordings.only, names)), None):
            sources[Path(audio), stem if by_video else ""].append((table, events))
        else:
            job.skipped["no audio file of that name"].append(name)
    return [(audio, stem, united(found)) for (audio, stem), found in sources.items()], files.marked
