"""How much speech `edit` touches, and how much of the unwanted sounds it reaches.

python benchmarks/editing.py corpus/manifest.jsonl [MODEL]
"""

import math
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from earwitness import Detector, edit, load_audio
from earwitness.audio.writer import write_audio
from earwitness.core.intervals import paint
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.manifest import read_manifest

CLIPS = 60


def share(part: Floats, whole: Floats) -> float:
    return float(np.square(part).sum() / np.square(whole).sum())


def main(manifest: str, model: str | None = None) -> None:
    """A cough, as loud as the speech, is put 0.3 s before an utterance or in the middle of it."""
    detector, rng = Detector.from_pretrained(model), np.random.default_rng(0)
    rows = [row for row in read_manifest(Path(manifest)) if row.split == "dev" and row.reliable]
    talks = [row for row in rows if row.kind == "speech" and 3 < row.duration < 12]
    coughs = [(row, a, b) for row in rows for label, a, b in row.events if label == "cough" and 0.3 < b - a < 1]
    found: dict[tuple[str, str], list[tuple[float, float]]] = {}
    with TemporaryDirectory() as folder:
        source, labels, out = (Path(folder, name) for name in ("in.wav", "labels.txt", "out.wav"))
        for index in rng.permutation(len(talks))[:CLIPS]:
            row, start, end = coughs[rng.integers(len(coughs))]
            cough = load_audio(row.audio)[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]
            talk, room = load_audio(talks[index].audio), round(1.3 * SAMPLE_RATE)
            speech = np.pad(talk * (0.03 / talk.std()), room)
            for where, at in {"in a pause": room - len(cough) - 4800, "over speech": len(speech) // 2}.items():
                sound = np.pad(cough * (0.03 / cough.std()), (at, len(speech) - at - len(cough)))
                write_audio(source, speech + sound, SAMPLE_RATE)
                labels.write_text(f"{at / SAMPLE_RATE}\t{(at + len(cough)) / SAMPLE_RATE}\tcough\n")
                for by, file in {"detector": None, "true labels": labels}.items():
                    changes = edit(source, out, cut=["cough"], labels=file, detector=detector)
                    spans = [(round(c.start * SAMPLE_RATE), math.floor(c.end * SAMPLE_RATE)) for c in changes]
                    gone = paint(spans, len(speech))
                    found.setdefault((where, by), []).append((share(sound[gone], sound), share(speech[gone], speech)))
    for (where, by), shares in found.items():
        removed, lost = np.array(shares).T
        print(f"{where}, by {by}: {removed.mean():.1%} of the cough's energy cut, {lost.mean():.2%} of the speech's;")
        print(f"  {np.sum(lost > 0.01)} of {len(lost)} clips lost over 1%, the worst {lost.max():.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
