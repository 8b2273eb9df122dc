"""Write the manifest that the embedded models are trained on.

    python recipes/prepare.py CORPUS.jsonl DETECTOR OUT.jsonl

It joins the corpus, more-audio.jsonl and the recordings in recipes/clones, which two teachers label: an earlier
DETECTOR, and YAMNet, which knows AudioSet. YAMNet needs `pip install ai-edge-litert`.
"""

import json
import sys
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from earwitness import Detector, load_audio
from earwitness.audio import levels
from earwitness.audio.levels import FRAME, FRAME_S
from earwitness.core import taxonomy
from earwitness.core.intervals import runs
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.core.taxonomy import data_table
from earwitness.corpus.manifest import Row, Timed, read_manifest, write_manifest
from earwitness.corpus.pseudo_labels import FAINT, guess_labels, spans_over
from earwitness.detect import features

CLONES = Path(__file__).parent / "clones"
YAMNET = "tensorflow/tflite-support/tensorflow_lite_support/cc/test/testdata/task/audio"

PROMPTS = (
    "amusement",
    "awe",
    "disappointment",
    "distress",
    "elation",
    "embarrassment",
    "fear",
    "pain",
    "relief",
    "sadness",
    "surprise (negative)",
    "surprise (positive)",
)
# The corpus's other ringtones are tunes.
RINGS = ("Ring_Classic_02.ogg", "Ring_Digital_02.ogg", "Pyxis.ogg", "Andromeda.ogg")
CLEAR_LAUGH = 0.45
IN_TALK = ("laugh", "cough", "throat_clear", "sigh", "sniff", "gasp", "cry", "shout", "scream", "whisper")


class Yamnet:
    """Gives the probability of each of our classes, every 0.48 s."""

    WINDOW = 15_600
    HOP = 7680

    def __init__(self) -> None:
        from ai_edge_litert.interpreter import Interpreter

        path = CLONES / YAMNET / "yamnet_audio_classifier_with_metadata.tflite"
        self._network = Interpreter(str(path), num_threads=1)
        self._network.allocate_tensors()
        with zipfile.ZipFile(path) as archive:
            names = archive.read(archive.namelist()[0]).decode().splitlines()
        self._columns = {
            label: [column for column, name in enumerate(names) if name in theirs.values()]
            for label, theirs in data_table("audioset").items()
        }

    def curves(self, audio: str) -> dict[str, Floats]:
        probs = self.probs(audio)
        return {label: probs[:, columns].max(axis=1) for label, columns in self._columns.items() if columns}

    def probs(self, audio: str) -> Floats:
        samples = np.pad(levels.at_usual_level(load_audio(audio)), (0, self.WINDOW))
        rows = []
        for first in range(0, max(1, len(samples) - 2 * self.WINDOW + self.HOP), self.HOP):
            self._network.set_tensor(self._network.get_input_details()[0]["index"], samples[first:][: self.WINDOW])
            self._network.invoke()
            rows.append(self._network.get_tensor(self._network.get_output_details()[0]["index"])[0])
        return np.array(rows)


def tunes_as_music(row: Row) -> Row:
    if row.labels == ["phone_ring"] and not row.more["origin"].endswith(RINGS):
        return replace(row, labels=["music"])
    return row


def bursts(corpus: list[Row], detector: Detector) -> Iterator[Row]:
    """EmoGator's clips that are not in the corpus, nor of its held-out speakers."""
    taken = {Path(row.more["origin"]).name for row in corpus if row.source == "emogator"}
    held_out = {row.group for row in corpus if row.split != "train"}
    prompts = list(data_table("emogator").items())
    for path in sorted((CLONES / "fredbuhl/EmoGator/data/mp3").glob("*.mp3")):
        speaker, number, _ = path.stem.split("-")
        emotion, likely = prompts[int(number) - 1]
        row = Row(str(path), "train", "burst", group=f"emogator:{speaker}", source="emogator", licence="Apache-2.0")
        if emotion not in PROMPTS or row.group in held_out:
            continue
        if emotion == "sadness":
            found = sniffs(load_audio(path))
            if found:
                yield replace(row, kind="strong", labels=["sniff"], events=found, reliable=False)
                continue
        if path.name in taken:
            continue
        (row,) = guess_labels([replace(row, more={"emotion": emotion, "likely": likely})], detector, Counter())
        if row.kind == "event":
            yield row
        elif emotion == "amusement":  # these are the faint and breathy laughs, which the detector has yet to learn
            yield replace(row, kind="event", labels=["laugh"], reliable=False)


def sniffs(samples: Floats) -> list[Timed]:
    """In the sound of someone who is sad: short, clear hisses that have little under 1.5 kHz."""
    power = features.spectrogram(samples[: len(samples) // FRAME * FRAME], levels.level(samples))
    power = power.reshape(-1, FRAME // levels.HOP, features.BINS).mean(axis=1)
    hz = np.linspace(0, SAMPLE_RATE / 2, features.BINS)
    low = power[:, (hz > 200) & (hz < 1500)].sum(axis=1)
    high = power[:, hz > 2200].sum(axis=1)
    hissing = (high > 1.5 * low) & (high > high.max() / 100) & (high > 10 * np.percentile(high, 15))
    return [
        ("sniff", round(first * FRAME_S, 2), round(stop * FRAME_S, 2))
        for first, stop in runs(hissing)
        if 4 <= stop - first <= 15 and high[first:stop].max() > 0.03
    ]


def talk() -> Iterator[Row]:
    """Unscripted speech, and a radio play."""
    folder = CLONES / "gweltou/roadennou/audio_text"
    for line in (folder / "metadata.jsonl").read_text("utf-8").splitlines():
        record = json.loads(line)
        programme = record["file_name"].partition("/")[0]
        # One programme reserves all rights, and the sentences with a marked sound are test clips.
        if programme != "Kelaouenn_Brezhoneg" and "<" not in record["transcript"]:
            audio = str(folder / record["file_name"])
            yield Row(audio, "train", "speech", group=programme, source="roadennou", licence="CC BY-NC-SA 4.0")
    for path in sorted((CLONES / "fcbond/hkcancor/sample").glob("*.mp3")):
        yield Row(str(path), "train", "speech", group=path.stem, source="hkcancor", licence="CC BY 4.0")
    for index, path in enumerate(sorted(map(str, (CLONES / "ctaguchi/killkan/data").glob("*/[0-9]*/[0-9]*.mp4")))):
        if index % 3 != 2:  # it has few voices, so two sentences in three are enough
            yield Row(path, "train", "speech", group="killkan", source="killkan", licence="CC BY 4.0")


def with_doubts(row: Row, detector: Detector, yamnet: Yamnet) -> Row:
    """Leave out of the loss what may be in this speech.

    A background sound but music that only the detector hears stays a negative, as do its snores, yawns and groans.
    """
    _, probs = detector.frame_probs(row.audio)
    seconds = round(len(probs) * FRAME_S, 2)
    own = dict(zip(detector.classes, probs.T, strict=False))
    unsure = [span for label in IN_TALK for span in spans_over(FAINT, label, own[label])]
    events = []
    if row.source != "roadennou":  # its transcripts say that these sentences hold no laugh
        events += spans_over(CLEAR_LAUGH, "laugh", own["laugh"])
    for label, curve in yamnet.curves(row.audio).items():
        if label not in own or taxonomy.is_vocal_class(label):
            continue
        hints = [curve.max() > 0.05, own[label].max() > 0.3]
        if label == "music" and np.median(curve) > 0.3:
            events.append((label, 0.0, seconds))
        elif curve.max() > 0.3 or all(hints) or (label == "music" and any(hints)):
            unsure.append((label, 0.0, seconds))
    return replace(row, reliable=False, events=events, unsure=unsure)


def rows(corpus_manifest: Path, detector: Detector, yamnet: Yamnet) -> Iterable[Row]:
    corpus = read_manifest(corpus_manifest)
    for row in corpus:
        if row.kind == "tagged" and row.split == "train":
            yield from guess_labels([row], detector, Counter())
        else:
            yield tunes_as_music(row)
    yield from read_manifest(CLONES.parent / "more-audio.jsonl")
    yield from bursts(corpus, detector)
    for row in talk():
        yield with_doubts(row, detector, yamnet)


if __name__ == "__main__":
    manifest, teacher, out = sys.argv[1:]
    write_manifest(Path(out), rows(Path(manifest), Detector.from_pretrained(teacher), Yamnet()))
