"""earwitness beside its peers, and beside itself on other inputs. speed.py runs these."""

import json
import re
import sys
import time
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import jiwer
import numpy as np
from harness import OURS, Row, joined, peak_megabytes, records, repeated, timed
from huggingface_hub import hf_hub_download

from earwitness.audio.writer import write_audio
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.runtime.session import thread_count
from earwitness.whisper import build, models

PEER = [sys.executable, str(Path(__file__).with_name("faster_whisper_job.py"))]
HOUR = 3600


def article_speed() -> float:
    """Times real time of the forward pass alone, on 8 s windows every 2 s, at its best batch size."""
    import torch

    from earwitness.training.detector.article import ArticleNetwork

    torch.set_num_threads(thread_count(None))
    network, speeds = ArticleNetwork(54, 0).eval(), []
    with torch.inference_mode():
        for batch in (1, 4, 16):
            network(power := torch.rand(batch, 800, 257))
            start = time.perf_counter()
            for _ in range(32 // batch):
                network(power)
            speeds.append(32 * 2 / (time.perf_counter() - start))
    return max(speeds)


def _as_clips(folder: Path, samples: Floats) -> Path:
    folder.mkdir()
    cuts = np.cumsum(np.random.default_rng(0).uniform(3, 10, HOUR // 3))
    for number, (first, stop) in enumerate(pairwise((cuts[cuts < HOUR] * SAMPLE_RATE).astype(int))):
        write_audio(folder / f"{number}.wav", samples[np.arange(first, stop) % len(samples)], SAMPLE_RATE)
    return folder


def detect(chapters: Sequence[Row], clips: Sequence[Row], scratch: Path) -> None:
    speech, article = joined(chapters), article_speed()
    hour, folder = repeated(scratch / "hour.wav", speech, HOUR), _as_clips(scratch / "clips", speech)
    print(f"the article's network: {article:.1f} x real time")
    jobs: dict[str, list[object]] = {
        "one hour of WAV": [hour],
        "that hour in clips of 3-10 s": [folder],
        f"{len(clips)} Opus clips of 3-10 s, most of them sounds": [row["audio"] for row in clips],
        "20 minutes of 44.1 kHz stereo MP3": [repeated(scratch / "a.mp3", speech, 1200, 44_100, 2)],
    }
    for model in ("embedded", "fast"):
        speeds = []
        for name, files in jobs.items():
            seconds, output = timed(
                *OURS, "detect", *files, "--model", model, "--json", "-", runs=3 if len(files) == 1 else 1
            )
            speeds.append(sum(record["duration"] for record in records(output)) / seconds)
            ratios = f"{speeds[-1] / article:.1f} x the article's, {speeds[-1] / speeds[0]:.2f} of the hour's"
            print(f"detect, {model}, {name}: {seconds:.2f} s, {speeds[-1]:.0f} x real time, {ratios}")
    seconds, _ = timed(*OURS, "detect", folder, "--json", "-", "--ray", "local")
    print(f"detect, embedded, that hour in clips on --ray local: {seconds:.1f} s")
    bare, _ = timed(sys.executable, "-c", "import numpy, av, onnxruntime", runs=9)
    seconds, _ = timed(*OURS, "detect", repeated(scratch / "clip.wav", speech, 10), runs=9)
    print(f"detect, one 10 s clip: {seconds:.2f} s, {seconds / bare:.2f} x the {bare:.2f} s of Python and its imports")


def word_error_rate(rows: Sequence[Row], found: Sequence[Row]) -> float:
    """After Whisper's English text normaliser, on both sides."""
    from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

    spellings = Path(hf_hub_download("openai/whisper-tiny", "normalizer.json"))
    normalise = EnglishTextNormalizer(json.loads(spellings.read_bytes()))
    said = [normalise(" ".join(word["word"] for word in record["words"])) for record in found]
    return float(jiwer.wer([normalise(row["text"]) for row in rows], said))


def _converted_for_peer(model: str) -> Path:
    """The same weights in faster-whisper's format, by CTranslate2's own converter."""
    from ctranslate2.converters import TransformersConverter

    folder = Path("runs", "faster-whisper-" + re.sub(r"\W", "-", model))
    if not folder.exists():
        converter = TransformersConverter(models.full_name(model), copy_files=["tokenizer.json"])
        converter.convert(str(folder), quantization="int8")
    return folder


def transcribe(name: str, rows: Sequence[Row], model: str, beams: Sequence[int]) -> None:
    build.prepare(models.full_name(model))
    files, audio_s = [row["audio"] for row in rows], sum(row["duration"] for row in rows)
    jobs: dict[str, list[object]] = {"earwitness": [*OURS, "transcribe", "--asr-model", model, "--json", "-"]}
    jobs |= {f"faster-whisper, beam {beam}": [*PEER, _converted_for_peer(model), beam] for beam in beams}
    ours = 0.0
    for label, command in jobs.items():
        seconds, output = timed(*command, *files)
        ours = ours or seconds
        figures = f"{seconds:.1f} s ({seconds / ours:.2f} of ours), {audio_s / seconds:.1f} x real time"
        print(f"transcribe, {name}, {label}: {figures}, WER {word_error_rate(rows, records(output)):.2%}")


def memory(chapters: Sequence[Row], scratch: Path) -> None:
    """Whisper-tiny hears a minute of speech in every twenty, since ten hours of it would take too long."""
    speech = joined(chapters)
    sparse = np.pad(speech[: 60 * SAMPLE_RATE], (0, 19 * 60 * SAMPLE_RATE))
    for command, samples in ((["detect"], speech), (["transcribe", "--asr-model", "tiny"], sparse)):
        one, ten = (
            peak_megabytes(*OURS, *command, repeated(scratch / "long.wav", samples, hours * HOUR), "--json", "-")
            for hours in (1, 10)
        )
        print(f"memory, {command[0]}: {one:.0f} MB for one hour, {ten:.0f} MB for ten, {ten / one:.2f} x")
