"""Hugging Face data sets, whose parquet files hold the audio."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from earwitness.corpus.manifest import Row
from earwitness.corpus.sources.job import Job
from earwitness.errors import EarwitnessError
from earwitness.files.media import is_media

_EMOJI = re.compile("[\U0001f300-\U0001faff]\ufe0f?")
_TTS_SOUNDS = ["breath", "cough", "groan", "grunt", "laugh", "sigh", "sneeze", "sniff", "snore", "throat_clear"]
_TTS_SPLITS = {"train": "train", "other": "train", "dev": "dev", "test": "test"}


def files(job: Job) -> list[Path]:
    return sorted(job.path.rglob("*.parquet")) if job.path.is_dir() else [job.path]


def nonverbal_speech(job: Job) -> Iterator[Row]:
    """One event a clip is marked, so no class is complete. The data set names no speakers."""
    for _, audio, record in _records(job, "label", "non_verbal_region", "language"):
        events = job.events([(record["label"], *record["non_verbal_region"])])
        yield from job.row(audio, "strong", events=events, lang=record["language"].lower())


def vaani(job: Job) -> Iterator[Row]:
    """Clips without times are left out. Districts stand in for the speakers, who are not named."""
    rows = []
    for _, audio, record in _records(job, "NoiseSubCategoryTimeStamp", "annotationQuality", "district"):
        try:
            events = job.events((m["tag"], m["start"], m["end"]) for m in record["NoiseSubCategoryTimeStamp"] or [])
        except (ValueError, TypeError):
            events = []
        if events:
            rows.append((audio, record["district"], events, record["annotationQuality"] == "verified_timestamps"))
        else:
            job.skipped["no usable times"].append(str(audio))
    named = sorted({label for _, _, events, _ in rows for label, _, _ in events})
    for audio, district, events, verified in rows:
        complete = named if verified else []
        yield from job.row(
            audio, "strong", district, events=events, complete_for=complete, reliable=verified, lang="und"
        )


def nonverbal_tts(job: Job) -> Iterator[Row]:
    """Emoji in the text become [tags], which `data align` can then time."""
    for file, audio, record in _records(job, "Result", "speaker_id"):
        marked = _EMOJI.sub(lambda m: f" [{label}] " if (label := job.labels(m[0])) else " ", record["Result"] or "")
        labels = sorted(set(re.findall(r"\[(\w+)\]", marked)))
        split = _TTS_SPLITS.get(file.parent.name, "")
        values = {"text": " ".join(marked.split()), "labels": labels, "complete_for": _TTS_SOUNDS, "lang": "en"}
        yield from job.row(audio, "tagged" if labels else "speech", str(record["speaker_id"] or ""), split, **values)


def audioset(job: Job) -> Iterator[Row]:
    for file, audio, record in _records(job, "video_id", "events"):
        events = job.events((event["event_name"], event["start"], event["end"]) for event in record["events"] or [])
        split = "test" if file.name.startswith("test") else ""
        yield from job.row(
            audio, "strong", record["video_id"], split, events=events, complete_for=job.labels.classes, lang="und"
        )


def _records(job: Job, *columns: str) -> Iterator[tuple[Path, Path, dict[str, Any]]]:
    """Each record with its parquet file, and its audio written out under a name made from its bytes."""
    from pyarrow import ArrowException, parquet  # only these sources need it

    for file in files(job):
        try:
            table = parquet.ParquetFile(file)
            if missing := [name for name in ("audio", *columns) if name not in table.schema_arrow.names]:
                raise EarwitnessError(f"{file} has no column {missing[0]!r}: is it {job.source}?")
            for batch in table.iter_batches(64, columns=["audio", *columns]):
                for record in batch.to_pylist():
                    cell = record["audio"] or {}
                    data, name = cell.get("bytes") or b"", cell.get("path") or ""
                    audio = job.new_file(
                        hashlib.sha256(data).hexdigest()[:20] + (Path(name).suffix if is_media(name) else ".wav")
                    )
                    audio.write_bytes(data)
                    yield file, audio, record
        except ArrowException as error:
            raise EarwitnessError(f"{file} is not a readable parquet file: {error}") from error
