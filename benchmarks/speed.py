"""Time earwitness, and compare its words and speed with faster-whisper's. Run it on an idle machine.

    python benchmarks/speed.py MANIFEST [--model small] [--only detect|transcribe]

The audio is the manifest's whole LibriSpeech chapters, and its short dev clips. Each side is a whole process:
start-up, model loading and decoding all count. Both use every core, and both detect the language.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jiwer
import numpy as np
from huggingface_hub import hf_hub_download
from scipy.signal import resample_poly

from earwitness import load_audio
from earwitness.asr import engine_files
from earwitness.audio.writer import write_audio

OURS = [sys.executable, "-m", "earwitness"]
PEER = [sys.executable, str(Path(__file__).with_name("faster_whisper_job.py"))]
Row = dict[str, Any]


def timed(*command: object) -> tuple[float, list[Row]]:
    start = time.perf_counter()
    output = subprocess.run([str(part) for part in command], stdout=subprocess.PIPE, check=True).stdout
    return time.perf_counter() - start, [json.loads(line) for line in output.splitlines()]


def word_error_rate(rows: Sequence[Row], records: Sequence[Row]) -> float:
    """After Whisper's English text normaliser, on both sides."""
    from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

    spellings = Path(hf_hub_download("openai/whisper-tiny", "normalizer.json"))
    normalise = EnglishTextNormalizer(json.loads(spellings.read_bytes()))
    said = [normalise(" ".join(word["word"] for word in record["words"])) for record in records]
    return float(jiwer.wer([normalise(row["text"]) for row in rows], said))


def repeated(path: Path, sources: Sequence[Path], seconds: int, rate: int = 16_000, channels: int = 1) -> Path:
    samples = np.resize(np.concatenate([load_audio(source) for source in sources]), seconds * 16_000)
    write_audio(path, np.array_split(np.tile(resample_poly(samples, rate, 16_000)[:, None], channels), seconds), rate)
    return path


def time_detect(chapters: list[Path], clips: list[Path], scratch: Path) -> None:
    jobs = {
        "one hour, 16 kHz WAV": [repeated(scratch / "hour.wav", chapters, 3600)],
        "20 minutes, 44.1 kHz stereo MP3": [repeated(scratch / "a.mp3", chapters, 1200, 44_100, 2)],
        "the chapters, Opus": chapters,
        f"{len(clips)} clips of 3-10 s, Opus": clips,
        "one 10 s clip": [repeated(scratch / "clip.wav", chapters, 10)],
    }
    for name, files in jobs.items():
        seconds, records = sorted(
            (timed(*OURS, "detect", *files, "--json", "-") for _ in range(3)), key=lambda r: r[0]
        )[1]
        print(
            f"detect, {name}: {seconds:.2f} s, {sum(r['duration'] for r in records) / seconds:.0f} x real time",
            flush=True,
        )


def time_transcribe(name: str, rows: list[Row], model: str, peer: Path, beams: Sequence[int]) -> None:
    files, audio_s = [row["audio"] for row in rows], sum(row["duration"] for row in rows)
    jobs: dict[str, list[object]] = {"earwitness": [*OURS, "transcribe", "--asr-model", model, "--json", "-"]}
    jobs |= {f"faster-whisper, beam {beam}": [*PEER, peer, beam] for beam in beams}
    ours = 0.0
    for label, command in jobs.items():
        seconds, records = timed(*command, *files)
        ours = ours or seconds
        figures = f"{seconds:.1f} s ({seconds / ours:.2f} of ours), {audio_s / seconds:.1f} x real time"
        print(f"transcribe, {name}, {label}: {figures}, WER {word_error_rate(rows, records):.2%}", flush=True)


def convert_for_peer(model: str) -> Path:
    """The same weights in faster-whisper's format, by CTranslate2's own converter."""
    from ctranslate2.converters import TransformersConverter

    folder = Path("runs", "faster-whisper-" + re.sub(r"\W", "-", model))
    if not folder.exists():
        converter = TransformersConverter(engine_files.full_name(model), copy_files=["tokenizer.json"])
        converter.convert(str(folder), quantization="int8")
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", default="small")
    parser.add_argument("--only", choices=["detect", "transcribe"])
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.manifest.read_text("utf-8").splitlines()]
    rows = [row | {"audio": options.manifest.parent / row["audio"]} for row in rows if row["split"] == "dev"]
    chapters = [row for row in rows if row["source"] == "librispeech-long"]
    clips = [row for row in rows if 3 <= row["duration"] <= 10]
    if options.only != "transcribe":
        with tempfile.TemporaryDirectory() as scratch:
            time_detect([row["audio"] for row in chapters], [row["audio"] for row in clips], Path(scratch))
    if options.only != "detect":
        engine_files.prepare(engine_files.full_name(options.model))
        peer = convert_for_peer(options.model)
        time_transcribe("the chapters", chapters, options.model, peer, beams=(1, 5))
        short = [row for row in clips if row["source"].startswith("librispeech") and row.get("text")][:6]
        time_transcribe(f"{len(short)} clips of 3-10 s", short, options.model, peer, beams=(1,))


if __name__ == "__main__":
    main()
