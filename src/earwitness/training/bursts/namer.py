"""The whole of training a namer: small heads on a frozen encoder, scored on held-out speakers."""

import json
import logging
import math
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from earwitness.bursts import lexicon
from earwitness.bursts.encoders import OWN, open_encoder
from earwitness.bursts.locator import VocalBurstLocator
from earwitness.corpus.manifest import Row, group_draw, read_manifests
from earwitness.corpus.mixing.bank import Bank, output_names
from earwitness.detect.model_folder import NAMER, NETWORK, PUBLISHED_WEIGHTS, REFEREE
from earwitness.errors import EarwitnessError
from earwitness.files.text import place, read_text
from earwitness.training.bursts import namer_report
from earwitness.training.bursts.examples import examples
from earwitness.training.bursts.fit import EncodedExamples, fit_heads
from earwitness.training.run_folder import CACHE, RECORD, TRAINED_FILES, RunFolder, rows_digest

REPORT = "namer-report.json"
NAMER_RECORD = "namer-run.json"  # a detector's own record may lie beside it
HEADS = 5
HELD_OUT_SHARE = 0.2

log = logging.getLogger(__name__)


def train_namer(
    manifests: Sequence[Path],
    out: Path,
    model: str | None = None,
    encoder: str | None = None,
    per_class: int = 800,
    steps: int = 600,
) -> dict[str, Any]:
    """Leave in `out` the networks of `model` with a new namer, and its report."""
    locator = VocalBurstLocator(model)
    in_place = out.resolve() == locator.folder.resolve()
    encoder = encoder or OWN + locator.name
    train_rows, held_out_rows = _split(read_manifests(manifests))
    folder = RunFolder(
        out,
        "namer",
        {"model": locator.name, "encoder": encoder, "per_class": per_class, "steps": steps},
        rows_digest([*train_rows, *held_out_rows]),
        record_name=NAMER_RECORD,
        trained_files=[NAMER] if in_place else [NAMER, *TRAINED_FILES],
    )
    with folder.claimed():
        if folder.is_done():
            with place(out / REPORT):
                return dict(json.loads(read_text(out / REPORT)))
        encode = open_encoder(encoder, locator)

        def encoded(rows: Sequence[Row], count: int, seed: int, augment: bool) -> EncodedExamples:
            log.info("encoding cuts of %d clips", len(rows))
            bank = Bank(rows, output_names(rows), out / CACHE)
            return EncodedExamples.of(examples(bank, locator, count, seed, augment=augment), encode)

        train = encoded(train_rows, per_class, seed=1, augment=True)
        held_out = encoded(held_out_rows, math.ceil(per_class / 3), seed=0, augment=False)
        heads = fit_heads(train, encoder, HEADS, steps)
        names = namer_report.finer_names(heads, held_out)
        report = namer_report.report(heads, held_out) | {"names": names}
        report["cross_source"] = namer_report.cross_source(train, held_out, math.ceil(steps / 4))
        with folder.publishing() as scratch:
            if not in_place:
                _copy_networks(locator.folder, scratch)
            (scratch / REPORT).write_text(json.dumps(report, indent=1) + "\n", "utf-8")
            replace(heads, names={name: entry["threshold"] for name, entry in names.items()}).write(scratch / NAMER)
        folder.finish()
    return report


def _copy_networks(source: Path, target: Path) -> None:
    """The heads fit these very networks, so they travel together."""
    settings = {path.name for path in source.glob("*.json")} - {RECORD, NAMER_RECORD, REPORT}
    for name in (NETWORK, REFEREE, PUBLISHED_WEIGHTS, *settings):
        if (source / name).exists():
            shutil.copyfile(source / name, target / name)


def _split(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """`dev` is held out, and so is a share of the speakers of each source that has no `dev` clips."""
    with_dev = {row.source for row in rows if row.split == "dev"}
    train = []
    held_out = []
    for row in rows:
        if row.kind == "burst" or row.split not in ("train", "dev"):
            continue
        stands_in_for_dev = row.source not in with_dev and group_draw(row.group or row.audio) < HELD_OUT_SHARE
        if row.split == "dev" or stands_in_for_dev:
            held_out.append(row)
        else:
            train.append(row)
    for part in (train, held_out):
        has_speech = any(row.kind == "speech" for row in part)
        has_sounds = any(label in lexicon.CLASSES for row in part for label in row.labels)
        if not (has_speech and has_sounds):
            raise EarwitnessError("each of the train and dev splits needs plain speech, and clips of vocal sounds")
    return train, held_out
