"""Naming a cut: which burst it is, or that it is none."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypedDict

import numpy as np

from earwitness.audio import Recording, Source
from earwitness.audio.levels import is_silent
from earwitness.bursts import lexicon
from earwitness.bursts.cuts import Cut, as_cuts, several, with_cuts
from earwitness.bursts.encoders import open_encoder
from earwitness.bursts.heads import Heads
from earwitness.bursts.lexicon import NO_BURST
from earwitness.bursts.locator import VocalBurstLocator
from earwitness.bursts.spans import Span
from earwitness.core.filters import probability
from earwitness.core.records import Floats
from earwitness.core.threads import ordered_map, shared_pool
from earwitness.detect.model_folder import NAMER
from earwitness.errors import ModelError
from earwitness.runtime.session import thread_count

GATE = 0.5  # for any cut
LOCATED_GATE = 0.9  # for one that the locator has already vouched for
SURE = 0.5  # a class with a lower probability is named by its family


class Naming(TypedDict):
    label: str
    prob: float
    labels: list[tuple[str, float]]  # the likeliest three
    name: str
    family: str
    no_burst_prob: float


class NamedSpan(Span, Naming):
    pass


class VocalBurstNamer:
    """`model` is a folder or repository that `earwitness train namer` wrote. The default is the embedded model.

    Given a locator, the namer is that of its folder, and shares its networks.
    """

    def __init__(
        self, model: str | Path | VocalBurstLocator | None = None, *, device: str = "auto", threads: int | None = None
    ) -> None:
        self._threads = thread_count(threads)
        if isinstance(model, VocalBurstLocator):
            self._locator = model
        else:
            self._locator = VocalBurstLocator(model, device=device, threads=threads)
        folder = self._locator.folder
        if not (folder / NAMER).is_file():
            raise ModelError(f"{folder} has no {NAMER}: `earwitness train namer` makes one")
        self._heads = Heads.read(folder / NAMER)
        self._encode = open_encoder(self._heads.encoder, self._locator)
        self.classes = self._heads.classes

    def classify(self, cuts: Iterable[Source | Cut], no_burst_gate: float | None = GATE) -> list[Naming]:
        """Name 16 kHz arrays or files. From `no_burst_gate` up the label is `no_burst`; with None it never is."""
        gate = np.inf if no_burst_gate is None else probability(no_burst_gate, "no_burst_gate")
        found = ordered_map(shared_pool(self._threads), self._probs, as_cuts(cuts), 2 * self._threads)
        return [self._naming(classes, names, gate) for classes, names in found]

    def bursts(self, wavs: Iterable[Source], no_burst_gate: float | None = LOCATED_GATE) -> list[list[NamedSpan]]:
        """Locate the bursts of each recording, name them, and drop those that the gate rejects."""
        found = []
        for wav in several(wavs):
            recording = Recording(wav)
            curve = self._locator.curve(recording)
            spans = self._locator.spans(curve, recording.rounded_duration, self._locator.settings)
            batches = self.name_spans(spans, recording, no_burst_gate)
            found.append([burst for batch in batches for burst, _ in batch])
        return found

    def name_spans(
        self, spans: list[Span], recording: Recording, no_burst_gate: float | None
    ) -> Iterator[list[tuple[NamedSpan, Cut]]]:
        """In batches, the located spans that pass the gate, each with its audio."""
        for batch, cuts in with_cuts(spans, recording):
            namings = self.classify(cuts, no_burst_gate)
            yield [
                (NamedSpan(**span, **naming), cut)
                for span, naming, cut in zip(batch, namings, cuts, strict=True)
                if naming["label"] != NO_BURST
            ]

    def _probs(self, cut: Cut) -> tuple[Floats, Floats]:
        """Of the classes, and of the finer names."""
        if is_silent(cut.samples):
            certain = np.array([label == NO_BURST for label in self.classes], np.float32)
            return certain, np.zeros(len(self._heads.names), np.float32)
        classes, names = self._heads(self._encode(cut.samples)[None])
        return classes[0], names[0]

    def _naming(self, classes: Floats, names: Floats, gate: float) -> Naming:
        probs = dict(zip(self.classes, classes.tolist(), strict=True))
        no_burst = probs.pop(NO_BURST)
        ranked = sorted(probs.items(), key=lambda pair: -pair[1])
        if no_burst >= gate:
            ranked.insert(0, (NO_BURST, no_burst))
        top = [(label, round(prob, 3)) for label, prob in ranked[:3]]
        label, prob = top[0]
        family = lexicon.family(label)
        name = self._finer_name(label, names) if prob >= SURE else family
        return Naming(label=label, prob=prob, labels=top, name=name, family=family, no_burst_prob=round(no_burst, 3))

    def _finer_name(self, label: str, probs: Floats) -> str:
        """The likeliest of the label's finer names that reach their thresholds, or else the label in words."""
        reached = []
        for prob, (name, threshold) in zip(probs, self._heads.names.items(), strict=True):
            if threshold is not None and prob >= threshold and lexicon.label_of(name) == label:
                reached.append((float(prob), name))
        if not reached:
            return label.replace("_", " ")
        return max(reached)[1]


ProductionBurstScorer = VocalBurstNamer  # its name in LAION's documents
