"""Choosing the importer for a data set, and writing its manifest."""

import logging
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from earwitness.core.class_names import ClassMapper
from earwitness.corpus.audio_files import AudioFolder
from earwitness.corpus.manifest import Row, write_manifest
from earwitness.corpus.sources import folders, mnv17, parquet, tables
from earwitness.corpus.sources.import_run import ImportRun
from earwitness.errors import EarwitnessError, OptionError

# name: (importer, the data set's licence)
SOURCES: dict[str, tuple[Callable[[ImportRun], Iterator[Row]], str]] = {
    "audioset": (tables.audioset, "labels CC BY 4.0; audio not licensed"),
    "corpus": (tables.corpus, ""),
    "dcase": (tables.dcase, ""),
    "demand": (folders.demand, "CC BY 4.0"),
    "dnc": (folders.dnc, "MIT"),
    "emogator": (folders.emogator, "Apache-2.0"),
    "folders": (folders.by_class, ""),
    "mnv17": (mnv17.mnv17, "unknown"),
    "nonverbaltts": (parquet.nonverbal_tts, "CC BY-NC-SA 4.0"),
    "nvs38k": (parquet.nonverbal_speech, "CC BY-NC 4.0"),
    "openslr99": (folders.openslr99, "CC BY-NC-ND 4.0"),
    "vaani": (parquet.vaani, "CC BY 4.0"),
}

log = logging.getLogger(__name__)


def import_data(
    source: str,
    path: Path,
    out: Path,
    *,
    names: Mapping[str, str] | None = None,
    new_classes: bool = False,
    dev_share: float = 0.1,
    licence: str = "",
) -> ImportRun:
    """Write the manifest `out`, and report the labels that were not mapped and the clips that were left out."""
    if source.lower() not in SOURCES:
        raise OptionError(f"unknown source {source!r}: choose {', '.join(SOURCES)}")
    if not path.exists():
        raise EarwitnessError(f"{path}: no such file or folder")
    importer, known_licence = SOURCES[source.lower()]
    data_set = source.lower() if known_licence else path.resolve().name  # a general layout names no data set
    labels = ClassMapper(names, keep=new_classes, audioset=source.lower() == "audioset")
    run = ImportRun(data_set, path, AudioFolder(out), labels, dev_share, licence or known_licence)
    try:
        with run.new_audio:
            count = write_manifest(out, importer(run))
        log.info("wrote %d clip(s) to %s", count, out)
    finally:
        if labels.unmapped:
            title = "new classes" if new_classes else "unmapped labels (see --map and --new-classes)"
            listed = ", ".join(f"{name!r} ({count})" for name, count in labels.unmapped.most_common())
            log.warning("%s: %s", title, listed)
        for reason, files in run.skipped.items():
            log.warning("left out %d clip(s), the first being %s: %s", len(files), files[0], reason)
    return run
