"""How many of the LibriSpeech chapters' sentences `earwitness data cut` recovers with both ends within 0.3 s.

    python benchmarks/cutter.py MANIFEST [--model small]

Each chapter is cut as it is, and as a troubled reading: of every ten sentences, two have a false start, one is read
twice, one has a long pause inside it and one is skipped. The truth is each sentence's last take.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from earwitness import load_audio
from earwitness.audio.levels import FRAME, frame_power
from earwitness.audio.writer import write_audio
from earwitness.core.records import SAMPLE_RATE, Floats

TOLERANCE_S = 0.3
TROUBLES = ("false start", "", "twice", "", "pause", "", "false start", "skipped", "", "")
Truth = dict[int, tuple[float, float]]


def reading(chapter: dict[str, Any], troubled: bool) -> tuple[Floats, Truth]:
    samples, rng = load_audio(chapter["audio"]), np.random.default_rng(0)
    parts: list[Floats] = []
    truth = {}
    for number, (start, end, _) in enumerate(chapter["utterances"], 1):
        take = samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
        trouble, power = TROUBLES[number % len(TROUBLES)] * troubled, frame_power(take)
        room = rng.standard_normal(2 * SAMPLE_RATE, np.float32) * np.sqrt(np.percentile(power, 3))
        middle = (len(power) // 3 + int(power[len(power) // 3 : len(power) * 2 // 3].argmin())) * FRAME
        if trouble == "skipped":
            continue
        if trouble == "pause":
            take = np.concatenate([take[:middle], room, take[middle:]])
        parts += {"false start": [take[:middle], room[: SAMPLE_RATE // 2]], "twice": [take]}.get(trouble, [])
        first = sum(map(len, parts))
        parts.append(take)
        truth[number] = first / SAMPLE_RATE, (first + len(take)) / SAMPLE_RATE
    return np.concatenate(parts), truth


def cut(samples: Floats, chapter: dict[str, Any], model: str) -> Truth:
    with tempfile.TemporaryDirectory() as scratch:
        audio, script, out = (Path(scratch, name) for name in ("reading.wav", "script.txt", "cut.jsonl"))
        write_audio(audio, samples, SAMPLE_RATE)
        script.write_text("\n".join(text for _, _, text in chapter["utterances"]), "utf-8")
        command = ["data", "cut", str(audio), str(script), "--out", str(out), "--asr-model", model]
        subprocess.run([sys.executable, "-m", "earwitness", *command], check=True, stdout=sys.stderr)
        return {row["line"]: (row["start"], row["end"]) for row in map(json.loads, out.read_text("utf-8").splitlines())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default="small")
    options = parser.parse_args()
    rows = map(json.loads, options.manifest.read_text("utf-8").splitlines())
    chapters = [row | {"audio": options.manifest.parent / row["audio"]} for row in rows if "utterances" in row]
    for troubled in (False, True):
        counts = Counter[str]()
        for chapter in chapters:
            samples, truth = reading(chapter, troubled)
            found = cut(samples, chapter, options.model)
            errors = [np.abs(np.subtract(found[line], truth[line])).max() for line in truth if line in found]
            counts.update(read=len(truth), kept=len(errors), recovered=sum(bool(e <= TOLERANCE_S) for e in errors))
            counts.update(invented=len(found.keys() - truth.keys()))
        print(
            "troubled" if troubled else "as read",
            dict(counts),
            f"{counts['recovered'] / counts['read']:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
