"""Hugging Face data sets, whose parquet files hold the audio."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from earwitness.corpus.manifest import Row
from earwitness.corpus.sources.import_run import ImportRun
from earwitness.errors import EarwitnessError
from earwitness.files.media import is_media
from earwitness.merge.tag_text import tag_names

_EMOJI = re.compile("[\U0001f300-\U0001faff]\ufe0f?")
_TTS_SOUNDS = ["breath", "cough", "groan", "grunt", "laugh", "sigh", "sneeze", "sniff", "snore", "throat_clear"]
_TTS_SPLITS = {"train": "train", "other": "train", "dev": "dev", "test": "test"}


def files(run: ImportRun) -> list[Path]:
    return sorted(run.path.rglob("*.parquet")) if run.path.is_dir() else [run.path]


def nonverbal_speech(run: ImportRun) -> Iterator[Row]:
    """One event a clip is marked, so no class is complete. The data set names no speakers."""
    for _, audio, record in _records(run, "label", "non_verbal_region", "language"):
        events = run.events([(record["label"], *record["non_verbal_region"])])
        yield from run.row(audio, "strong", events=events, lang=record["language"].lower())


def vaani(run: ImportRun) -> Iterator[Row]:
    """Clips without times are left out. Districts stand in for the speakers, who are not named."""
    rows = []
    for _, audio, record in _records(run, "NoiseSubCategoryTimeStamp", "annotationQuality", "district"):
        try:
            events = run.events((m["tag"], m["start"], m["end"]) for m in record["NoiseSubCategoryTimeStamp"] or [])
        except (ValueError, TypeError):
            events = []
        if events:
            rows.append((audio, record["district"], events, record["annotationQuality"] == "verified_timestamps"))
        else:
            run.skipped["no usable times"].append(str(audio))
    named = sorted({label for _, _, events, _ in rows for label, _, _ in events})
    for audio, district, events, verified in rows:
        complete = named if verified else []
        yield from run.row(
            audio, "strong", district, events=events, complete_for=complete, reliable=verified, lang="und"
        )


def nonverbal_tts(run: ImportRun) -> Iterator[Row]:
    """Emoji in the text become [tags], which `data align` can then time."""

    def as_tag(emoji: re.Match[str]) -> str:
        label = run.labels(emoji[0])
        return f" [{label}] " if label else " "

    for file, audio, record in _records(run, "Result", "speaker_id"):
        marked = _EMOJI.sub(as_tag, record["Result"] or "")
        labels = sorted(set(tag_names(marked)))
        split = _TTS_SPLITS.get(file.parent.name, "")
        values = {"text": " ".join(marked.split()), "labels": labels, "complete_for": _TTS_SOUNDS, "lang": "en"}
        yield from run.row(audio, "tagged" if labels else "speech", str(record["speaker_id"] or ""), split, **values)


def audioset(run: ImportRun) -> Iterator[Row]:
    for file, audio, record in _records(run, "video_id", "events"):
        events = run.events((event["event_name"], event["start"], event["end"]) for event in record["events"] or [])
        split = "test" if file.name.startswith("test") else ""
        yield from run.row(
            audio, "strong", record["video_id"], split, events=events, complete_for=run.labels.classes, lang="und"
        )


def _records(run: ImportRun, *columns: str) -> Iterator[tuple[Path, Path, dict[str, Any]]]:
    """Each record with its parquet file, and its audio as a file of its own."""
    from pyarrow import ArrowException, parquet  # only these sources need it

    for file in files(run):
        try:
            table = parquet.ParquetFile(file)
            missing = [name for name in ("audio", *columns) if name not in table.schema_arrow.names]
            if missing:
                raise EarwitnessError(f"{file} has no column {missing[0]!r}: is it {run.source}?")
            for batch in table.iter_batches(64, columns=["audio", *columns]):
                for record in batch.to_pylist():
                    yield file, _extract(run, record["audio"] or {}), record
        except ArrowException as error:
            raise EarwitnessError(f"{file} is not a readable parquet file: {error}") from error


def _extract(run: ImportRun, cell: dict[str, Any]) -> Path:
    """Write a cell's audio under a name that is made from its bytes."""
    data = cell.get("bytes") or b""
    stated_name = cell.get("path") or ""
    ending = Path(stated_name).suffix if is_media(stated_name) else ".wav"
    name = hashlib.sha256(data).hexdigest()[:20] + ending
    with run.new_audio.adding(name) as scratch:
        scratch.write_bytes(data)
    return run.new_audio.path / name
