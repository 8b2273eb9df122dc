"""Time the burst stages beside Whisper-small in PyTorch, and score the captions. Run it on an idle machine.

    python benchmarks/bursts.py MANIFEST

Models are loaded and warm on both sides, and both use every core. The peer locator is Whisper-small's encoder alone,
without a head, on 30 s windows with no overlap. The peer captioner is transformers' `generate` on padded input,
in one batch, writing 24 tokens: a short caption.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import transformers

from earwitness import VocalBurstCaptioner, VocalBurstPipeline, load_audio
from earwitness.audio.levels import loudest
from earwitness.bursts import lexicon
from earwitness.core.records import Floats
from earwitness.corpus.manifest import read_manifest

WINDOW = 30 * 16_000
LEFT_OUT = {"breath", "lip_smack", "whisper", "chew", "snore"}


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def compare(name: str, ours: Callable[[], object], peer: Callable[[], object], amount: str) -> None:
    mine, theirs = seconds(ours), seconds(peer)
    print(f"{name}, {amount}: {mine:.2f} s, against {theirs:.2f} s: {theirs / mine:.1f} times as fast", flush=True)


def time_stages(talk: Floats, cuts: list[Floats]) -> None:
    model = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-small").eval()
    extract = transformers.WhisperFeatureExtractor()

    def padded(clips: list[Floats]) -> torch.Tensor:
        return torch.as_tensor(extract(clips, sampling_rate=16_000, return_tensors="pt").input_features)

    def peer_locate(samples: Floats) -> None:
        for first in range(0, len(samples), WINDOW):
            model.model.encoder(padded([samples[first : first + WINDOW]]))

    pieces = np.array_split(talk[: 240 * 16_000], 24)  # a burst every 10 s
    mixed = np.concatenate(
        [part for piece, cut in zip(pieces, cuts, strict=False) for part in (piece, cut * piece.std() / cut.std())]
    )
    pipeline, captioner = VocalBurstPipeline(captioner=None), VocalBurstCaptioner()
    for warm in (pipeline.annotate, peer_locate, lambda samples: captioner.caption([samples])):
        warm(cuts[0])
    compare(
        "locating and naming",
        lambda: pipeline.annotate(mixed),
        lambda: peer_locate(mixed),
        f"{len(mixed) / 16_000:.0f} s of talk",
    )
    compare(
        "captioning",
        lambda: captioner.caption(cuts[:8]),
        lambda: model.generate(padded(cuts[:8]), language="en", min_new_tokens=24, max_new_tokens=24),
        "8 bursts",
    )


def score_captions(labels: list[str], clips: list[Floats]) -> None:
    by_label = defaultdict(list)
    for label, caption in zip(labels, VocalBurstCaptioner().caption(clips), strict=True):
        by_label[label].append(caption)
    for label, captions in [*sorted(by_label.items())]:
        right = sum(label in lexicon.mentions(caption) for caption in captions)
        print(f"{label}: {right} of {len(captions)} name it, {len(set(captions))} differ. {captions[0]}")
    right = sum(label in lexicon.mentions(caption) for label, captions in by_label.items() for caption in captions)
    different = sum(len(set(captions)) for captions in by_label.values())
    print(f"of {len(clips)} captions, {right / len(clips):.0%} name the sound and {different / len(clips):.0%} differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    rows = [row for row in read_manifest(parser.parse_args().manifest) if row.split == "dev" and row.reliable]
    bursts = [row for row in rows if row.kind == "event" and row.labels[0] in lexicon.CLASSES.keys() - LEFT_OUT]
    clips = [load_audio(row.audio) for row in bursts]
    talk = np.concatenate([load_audio(row.audio) for row in rows if row.source == "librispeech-long"])
    with torch.inference_mode():
        time_stages(talk, [loudest(clip, 50) for clip in clips[:: len(clips) // 24]])
    score_captions([row.labels[0] for row in bursts], clips)


if __name__ == "__main__":
    main()
