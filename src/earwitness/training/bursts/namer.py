"""The whole of training a namer: small heads on a frozen encoder, scored on held-out speakers."""

import json
import logging
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from earwitness.bursts import lexicon
from earwitness.bursts.encoders import OWN, open_encoder
from earwitness.bursts.locator import VocalBurstLocator
from earwitness.corpus.manifest import Row, group_draw, read_manifest
from earwitness.corpus.mixing.bank import Bank, output_names
from earwitness.detect.model_folder import CONFIG, NAMER, NETWORK, PUBLISHED_WEIGHTS, REFEREE
from earwitness.errors import EarwitnessError, OptionError
from earwitness.training.bursts import namer_report
from earwitness.training.bursts.examples import examples
from earwitness.training.bursts.fit import Table, fit_heads

REPORT = "namer-report.json"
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
    if (out / NAMER).exists() or ((out / CONFIG).exists() and not in_place):
        raise OptionError(f"{out} already holds a {'namer' if in_place else 'model'}: choose another folder")
    encoder = encoder or OWN + locator.name
    encode = open_encoder(encoder, locator)
    parts = _split([row for manifest in manifests for row in read_manifest(manifest)])
    tables = []
    for rows, count, augment in zip(parts, (per_class, -(-per_class // 3)), (True, False), strict=True):
        log.info("encoding cuts of %d clips", len(rows))
        made = examples(Bank(rows, output_names(rows), out / "cache"), locator, count, int(augment), augment=augment)
        tables.append(Table.of([(encode(e.samples), replace(e, samples=np.zeros(0, np.float32))) for e in made]))
    train, held_out = tables
    heads = fit_heads(train, encoder, HEADS, steps)
    names = namer_report.finer_names(heads, held_out)
    found = namer_report.report(heads, held_out) | {"names": names}
    found["cross_source"] = namer_report.cross_source(train, held_out, -(-steps // 4))
    for name in (
        () if in_place else (NETWORK, REFEREE, PUBLISHED_WEIGHTS, *(p.name for p in locator.folder.glob("*.json")))
    ):
        if (locator.folder / name).exists():  # the heads fit these very networks, so they travel together
            shutil.copyfile(locator.folder / name, out / name)
    (out / REPORT).write_text(json.dumps(found, indent=1) + "\n", "utf-8")
    replace(heads, names={name: entry["threshold"] for name, entry in names.items()}).write(out / NAMER)
    return found


def _split(rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """`dev` is held out, and so is a share of the speakers of each source that has no `dev` clips."""
    with_dev = {row.source for row in rows if row.split == "dev"}
    train, held_out = [], []
    for row in rows:
        if row.split == "dev" or (
            row.split == "train" and row.source not in with_dev and group_draw(row.group or row.audio) < HELD_OUT_SHARE
        ):
            held_out.append(row)
        elif row.split == "train":
            train.append(row)
    for part in (train, held_out):
        if not any(row.kind == "speech" for row in part) or not any(
            set(row.labels) & set(lexicon.CLASSES) for row in part
        ):
            raise EarwitnessError("each of the train and dev splits needs plain speech, and clips of vocal sounds")
    return [row for row in train if row.kind != "burst"], [row for row in held_out if row.kind != "burst"]
