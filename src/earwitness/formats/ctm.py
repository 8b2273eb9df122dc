"""NIST's CTM: recording, channel, start, duration and word on each line."""

import re
from collections import defaultdict

from earwitness.core.records import Annotations
from earwitness.files.text import place, seconds
from earwitness.formats.raw_words import Said, annotations, said

BEGINNING = re.compile(r"\s*(;;.*\s+)*+\S+[ \t]+\S+[ \t]+[\d.]+[ \t]+[\d.]+[ \t]+\S")


def read_ctm(text: str) -> dict[str, Annotations]:
    rows: dict[str, list[Said]] = defaultdict(list)
    for number, line in enumerate(text.split("\n"), 1):
        fields = line.split()
        if not fields or fields[0].startswith(";;"):
            continue
        with place(f"line {number}"):
            if len(fields) < 5:
                raise ValueError(f"expected recording, channel, start, duration and word, got {line.strip()!r:.80}")
            start = seconds(fields[2])
            rows[fields[0]].append(said(fields[4], start, start + seconds(fields[3]), channel=fields[1]))
    return {name: annotations(found) for name, found in rows.items()}
