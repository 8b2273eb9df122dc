"""MNV-17's three tables, for the models that recipes/tagged.sh tuned and for detect-and-merge.

    python benchmarks/tagged.py runs/tagged [NAME...]

What each system wrote is kept beside the models, and is not made again.
"""

import json
import sys
from contextlib import chdir
from pathlib import Path

from harness import OURS, Row, records, timed

from earwitness import taxonomy
from earwitness.cli.text_table import text_table

RUNS = {"tiny-en": "en", "base-en": "en", "base-zh": "zh", "wav2vec2-en": "en"}


def scores(language: str, model: str, merged: bool) -> Row:
    """A system that has the detector may name only the classes that the tuned models know."""
    test, said = Path(f"{language}-test.jsonl"), Path(f"{model}{'-merged' * merged}.jsonl")
    if not said.exists() and merged:
        known = {label for row in records(test.read_text("utf-8")) for label in row["labels"]}
        hidden = ",".join(label for label in taxonomy.CLASSES if label not in known)
        timed(*OURS, "transcribe", test, "--asr-model", model, "--language", language, "--hide", hidden, "--json", said)
    elif not said.exists():
        timed(*OURS, "evaluate", "transcripts", test, "--model", model, "--save", said)
    return dict(json.loads(timed(*OURS, "evaluate", "transcripts", test, said, "--json", "-")[1]))


def main(folder: str, *names: str) -> None:
    table: list[list[object]] = [["model", "tags from", "joint CER", "tag accuracy", "tag F1", "CER without tags"]]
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
                    figures = (f"{found[key]:.2%}" for key in ("cer", "tag_accuracy", "tag_f1", "cer_without_tags"))
                    table.append([name, source, *figures])
    print(text_table(table))


if __name__ == "__main__":
    main(*sys.argv[1:])
