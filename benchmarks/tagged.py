"""MNV-17's three tables, for the models that recipes/tagged.sh tuned and for detect-and-merge.

    python benchmarks/tagged.py runs/tagged [NAME...]

What each system wrote is kept beside the models, and is not made again.
"""

import json
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from harness import OURS, Row, records, timed

from earwitness.cli.text_table import text_table
from earwitness.core import taxonomy

RUNS = {"tiny-en": "en", "base-en": "en", "base-zh": "zh", "wav2vec2-en": "en"}
COLUMNS = {
    "cer": "joint CER",
    "tag_accuracy": "tag accuracy",
    "breathless": "without breaths",
    "tag_f1": "tag F1",
    "cer_without_tags": "CER without tags",
}


def scores(language: str, model: str, merged: bool) -> Row:
    """A system that has the detector may name only the classes that the tuned models know."""
    test, said = Path(f"{language}-test.jsonl"), Path(f"{model}{'-merged' * merged}.jsonl")
    if not said.exists() and merged:
        known = {label for row in records(test.read_text("utf-8")) for label in row["labels"]}
        hidden = ",".join(label for label in taxonomy.CLASSES if label not in known)
        timed(*OURS, "transcribe", test, "--asr-model", model, "--language", language, "--hide", hidden, "--json", said)
    elif not said.exists():
        timed(*OURS, "evaluate", "transcripts", test, "--model", model, "--save", said)
    with tempfile.TemporaryDirectory() as scratch:
        for path in (test, said):
            Path(scratch, path).write_text(path.read_text("utf-8").replace("[breath]", ""), "utf-8")
        whole, breathless = (
            json.loads(timed(*OURS, "evaluate", "transcripts", Path(at, test), Path(at, said), "--json", "-")[1])
            for at in (".", scratch)
        )
    return dict(whole, breathless=breathless["tag_accuracy"])


def main(folder: str, *names: str) -> None:
    table: list[list[object]] = [["model", "tags from", *COLUMNS.values()]]
    systems = {
        "none": ("no-tags", False),
        "itself": ("tags", False),
        "detector": ("no-tags", True),
        "both": ("tags", True),
    }
    with chdir(folder):
        for name in names or RUNS:
            for source, (mode, merged) in systems.items():
                if not (merged and name.startswith("wav2vec2")):
                    found = scores(RUNS[name], f"{name}-{mode}", merged)
                    table.append([name, source, *(f"{found[key]:.2%}" for key in COLUMNS)])
    print(text_table(table))


if __name__ == "__main__":
    main(*sys.argv[1:])
