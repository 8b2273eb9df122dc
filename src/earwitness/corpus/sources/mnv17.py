"""MNV-17: a folder for each speaker, and lists of tagged transcripts."""

import re
from collections.abc import Iterator
from pathlib import Path

from earwitness.corpus.manifest import Row
from earwitness.corpus.sources.import_run import ImportRun
from earwitness.corpus.utterances import Utterance, read_utterances
from earwitness.merge.tag_text import pieces, tag_names, written

# The paper's split: these speakers of each sex are held out.
_HELD_OUT = {0: "dev", 1: "dev", 2: "test", 3: "test"}


def mnv17(run: ImportRun) -> Iterator[Row]:
    """The text keeps the 17 names, and `labels` has their classes."""
    for audio, utterance in _utterances(run).items():
        speaker = utterance.speaker or audio.parent.name
        number = re.fullmatch(r"(?i).*speaker_[fm]_(\d+)", speaker)
        split = _HELD_OUT.get(int(number[1]), "train") if number else ""
        labels = sorted(set(filter(None, map(run.labels, tag_names(utterance.text or "")))))
        text = written(pieces(utterance.text or ""))
        yield from run.row(audio, "tagged", speaker.removeprefix("mnv17:"), split, labels=labels, text=text, lang="zh")


def _utterances(run: ImportRun) -> dict[Path, Utterance]:
    """By recording. Of two lists, the one with tags wins."""
    lists = sorted(path for path in run.path.rglob("*") if path.suffix.lower() == ".jsonl") or [run.path]
    found: dict[Path, Utterance] = {}
    for path in filter(Path.is_file, lists):
        for utterance in read_utterances(path):
            audio = utterance.path if utterance.path.is_file() else run.recording_named(utterance.audio, path.parent)
            if audio is None:
                run.skipped["no such file"].append(utterance.audio)
                continue
            earlier = found.get(audio.resolve())
            if earlier is None or not tag_names(earlier.text or ""):
                found[audio.resolve()] = utterance
    return found
