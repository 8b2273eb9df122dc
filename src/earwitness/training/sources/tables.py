"""Audio files beside tables of their labels."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from earwitness.errors import EarwitnessError
from earwitness.inputs import is_media
from earwitness.training.event_table import NotAnEventTableError, read_event_table
from earwitness.training.manifest import Row, Timed, read_manifest
from earwitness.training.sources import parquet
from earwitness.training.sources.job import Job


def corpus(job: Job) -> Iterator[Row]:
    """A manifest that is already in our terms, with or without a version."""
    for row in read_manifest(job.path / "manifest.jsonl" if job.path.is_dir() else job.path):
        if Path(row.audio).is_file():
            yield row
        else:
            job.skipped["no such file"].append(row.audio)


def dcase(job: Job) -> Iterator[Row]:
    """Every class that the tables name anywhere is taken to be marked everywhere."""
    clips = [(audio, job.events(events)) for audio, _, events in _labelled_files(job)]
    named = sorted({label for _, events in clips for label, _, _ in events})
    for audio, events in clips:
        yield from job.row(audio, "strong", events=events, complete_for=named, lang="und")


def audioset(job: Job) -> Iterator[Row]:
    """The Hub's parquet copy, or Google's tables beside clips named by segment or by video."""
    if parquet.files(job):
        yield from parquet.audioset(job)
        return
    for audio, segment, events in _labelled_files(job, by_video=True):
        video = segment.rpartition("_")[0]
        yield from job.row(
            audio, "strong", video, events=job.events(events), complete_for=job.labels.classes, lang="und"
        )


def _labelled_files(job: Job, by_video: bool = False) -> Iterator[tuple[Path, str, list[Timed]]]:
    by_stem = defaultdict(list)
    listed: dict[str, list[Timed]] = defaultdict(list)
    for audio in job.audio_files():
        by_stem[audio.stem].append(audio)
    for table in sorted(job.path.rglob("*")):
        # Text files are often notes, so one counts only if it is named after a recording.
        suffix = table.suffix.lower()
        if table.name.startswith(".") or not (
            suffix in (".tsv", ".csv") or (suffix in (".txt", ".ann") and table.stem in by_stem)
        ):
            continue
        try:
            for name, events in read_event_table(table).items():
                listed[name.replace("\\", "/")] += events
        except NotAnEventTableError:
            job.skipped["not a table of events"].append(str(table))
    for name, events in listed.items():
        path = PurePosixPath(name)
        stem = path.stem if is_media(name) else path.name
        others = [f"Y{stem}", *([stem.rpartition("_")[0]] if by_video else [])]  # DESED's clips begin with Y
        matches = next((by_stem[key] for key in (stem, *others) if key in by_stem), [])
        if len(matches) > 1:
            matches = [audio for audio in matches if audio.parts[-len(path.parts) :] == path.parts] or matches
        if len(matches) > 1:
            raise EarwitnessError(f"{name} could be {matches[0]} or {matches[1]}: give its folder in the table")
        if matches:
            yield matches[0], stem, events
        else:
            job.skipped["no audio file of that name"].append(name)
