"""MNV-17: a folder for each speaker, and lists of tagged transcripts."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from earwitness.corpus.manifest import Row
from earwitness.corpus.sources.job import Job
from earwitness.corpus.utterances import Utterance, read_utterances
from earwitness.files.pairing import NameIndex
from earwitness.merge.tag_text import pieces, tag_names, written

# The paper's split: these speakers of each sex are held out.
_HELD_OUT = {0: "dev", 1: "dev", 2: "test", 3: "test"}


def mnv17(job: Job) -> Iterator[Row]:
    """The text keeps the 17 names, and `labels` has their classes. Of two lists, the one with tags wins."""
    lists = sorted(path for path in job.path.rglob("*") if path.suffix.lower() == ".jsonl") or [job.path]
    recordings = NameIndex(map(str, job.audio_files()))
    found: dict[str, Utterance] = {}
    for utterance in (each for path in lists if path.is_file() for each in read_utterances(path)):
        audio = str(utterance.path) if utterance.path.is_file() else recordings.only(utterance.audio)
        if not audio:
            job.skipped["no such file"].append(utterance.audio)
        elif (audio := os.path.realpath(audio)) not in found or not tag_names(found[audio].text or ""):
            found[audio] = utterance
    for audio, utterance in found.items():
        speaker = utterance.speaker or Path(audio).parent.name
        number = re.fullmatch(r"(?i).*speaker_[fm]_(\d+)", speaker)
        split = _HELD_OUT.get(int(number[1]), "train") if number else ""
        labels = sorted(set(filter(None, map(job.labels, tag_names(utterance.text or "")))))
        text = written(pieces(utterance.text or ""))
        yield from job.row(
            Path(audio), "tagged", speaker.removeprefix("mnv17:"), split, labels=labels, text=text, lang="zh"
        )
