"""How often a vocal sound gets the right speaker: sound_speakers.py CORPUS_FOLDER [WHISPER]"""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, permutations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from earwitness import Event, Result, Transcriber, Word, load_audio
from earwitness.audio import Recording
from earwitness.cli.text_table import text_table
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.speakers.diariser import Diariser

Row = dict[str, Any]
SOUNDS = ("laugh", "cough", "cry", "sigh")
GAP = np.zeros(SAMPLE_RATE // 5, np.float32)


class Piece(NamedTuple):
    """A stretch of one speaker's clip: words, or the sound."""

    speaker: int
    samples: Floats
    words: list[Word]
    label: str = ""


def divide(speaker: int, samples: Floats, result: Result) -> list[Piece] | None:
    """The speech before the clip's surest sound, the sound, and the speech after it."""
    sounds = [event for event in result.events if event["label"] in SOUNDS]
    if not sounds or not result.words:
        return None
    sound = max(sounds, key=lambda event: event["prob"])
    whole = Piece(speaker, samples, result.words)
    alone = part(whole, sound["start"], sound["end"])._replace(words=[], label=sound["label"])
    return [part(whole, 0, sound["start"]), alone, part(whole, sound["end"], result.duration)]


def part(piece: Piece, start: float, end: float) -> Piece:
    inside = [word for word in piece.words if start <= (word.start + word.end) / 2 < end]
    words = [replace(word, start=max(word.start, start) - start, end=min(word.end, end) - start) for word in inside]
    return Piece(piece.speaker, piece.samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)], words)


def arrangements(own: Sequence[Piece], other: Sequence[Piece]) -> Iterator[tuple[str, list[Piece]]]:
    before, sound, after = own
    first, second = sorted([other[0], other[2]], key=lambda piece: -len(piece.words))
    yield "inside its own speaker's turn", [before, sound, after, other[0], other[2]]
    yield "between the turns", [other[0], other[2], sound, before, after]
    if len(first.words) > 3:
        _, cut = max((b.start - a.end, (a.end + b.start) / 2) for a, b in pairwise(first.words[1:-1]))
        yield "inside the other's turn", [before, after, part(first, 0, cut), sound, part(first, cut, 1e3), second]


def judge(diariser: Diariser, pieces: Sequence[Piece]) -> str:
    words, events, truth, start, owner = [], [], [], 0.0, -1
    for piece in pieces:
        end = start + len(piece.samples) / SAMPLE_RATE
        words += [replace(word, start=word.start + start, end=word.end + start) for word in piece.words]
        truth += [piece.speaker] * len(piece.words)
        if piece.label:
            events, owner = [Event(label=piece.label, start=start, end=end, prob=1)], piece.speaker
        start = end + len(GAP) / SAMPLE_RATE
    audio = np.concatenate([samples for piece in pieces for samples in (piece.samples, GAP)])
    result = diariser(Result(None, start, events, words), Recording(audio), 2)
    return verdict(result.events[0], result.words or [], truth, owner)


def verdict(sound: Event, words: Sequence[Word], truth: Sequence[object], owner: object) -> str:
    """A name stands for the person who said most of its words."""
    if "speaker" not in sound:
        return "nobody"
    people = Counter(who for word, who in zip(words, truth, strict=True) if word.speaker == sound["speaker"] and who)
    return "right" if people and people.most_common(1)[0][0] == owner else "wrong"


def in_meetings(rows: Sequence[Row], transcriber: Transcriber, diariser: Diariser) -> Iterator[str]:
    """The labelled sounds whose speaker the turns show: a turn has the same edge, or only one person has a turn."""
    labels = {row["origin"]: row["events"] for row in rows if row["source"] == "ami" and row["kind"] == "strong"}
    for row in rows:
        if row["kind"] != "talk" or row["origin"] not in labels:
            continue
        sounds = [Event(label=label, start=start, end=end, prob=1) for label, start, end in labels[row["origin"]]]
        result = diariser(replace(transcriber.transcribe(row["audio"]), events=sounds), Recording(row["audio"]))
        words = result.words or []
        truth = [only(speaking(row, (word.start + word.end) / 2)) for word in words]
        for sound in result.events:
            edges = [t for t in row["turns"] if min(abs(t[key] - sound[key]) for key in ("start", "end")) < 0.005]
            if owner := only(edges) or only(speaking(row, (sound["start"] + sound["end"]) / 2)):
                yield verdict(sound, words, truth, owner)


def speaking(row: Row, time: float) -> list[Row]:
    return [turn for turn in row["turns"] if turn["start"] <= time <= turn["end"]]


def only(turns: Sequence[Row]) -> str | None:
    speakers = {turn["speaker"] for turn in turns}
    return str(speakers.pop()) if len(speakers) == 1 else None


def main(corpus: Path, whisper: str) -> None:
    lines = [
        line for name in ("manifest", "real", "talks") for line in (corpus / f"{name}.jsonl").open(encoding="utf-8")
    ]
    rows = [row | {"audio": corpus / row["audio"]} for row in map(json.loads, lines) if row["split"] == "dev"]
    transcriber, diariser = Transcriber(asr_model=whisper), Diariser()
    clips: dict[str, list[Piece]] = {}  # one of each speaker
    for row in rows:
        if (row["kind"] == "tagged" or row["group"].startswith("roadennou")) and row["group"] not in clips:
            samples = load_audio(row["audio"])
            if pieces := divide(len(clips) + 1, samples, transcriber.transcribe(samples)):
                clips[row["group"]] = pieces
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for own, other in permutations(clips.values(), 2):
        for place, pieces in arrangements(own, other):
            counts[f"spliced: {place}"][judge(diariser, pieces)] += 1
    counts["AMI meetings"].update(in_meetings(rows, transcriber, diariser))
    verdicts = ("right", "wrong", "nobody")
    print(f"{len(clips)} speakers")
    print(text_table([("", *verdicts), *((name, *map(found.__getitem__, verdicts)) for name, found in counts.items())]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "small")
