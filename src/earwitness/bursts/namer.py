"""Naming a cut: which burst it is, or that it is none."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TypedDict

import numpy as np

from earwitness.audio import Recording, Source
from earwitness.audio.levels import is_silent
from earwitness.bursts import lexicon
from earwitness.bursts.cuts import Cut, as_cuts, cut_out
from earwitness.bursts.encoders import open_encoder
from earwitness.bursts.heads import Heads
from earwitness.bursts.lexicon import NO_BURST
from earwitness.bursts.locator import Span, VocalBurstLocator
from earwitness.core.filters import probability
from earwitness.core.records import Floats
from earwitness.core.threads import ordered_map, shared_pool
from earwitness.detect.model_folder import NAMER, find_model
from earwitness.errors import ModelError
from earwitness.runtime.session import choose_device, thread_count

GATE, LOCATED_GATE = 0.5, 0.9  # for any cut, and for one that the locator has already vouched for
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
    """`ckpt_dir` is a folder or repository that `earwitness train namer` wrote. The default is the embedded model."""

    def __init__(self, ckpt_dir: str | Path | None = None, *, device: str = "auto", threads: int | None = None) -> None:
        choose_device(device)
        self._folder, self._threads = find_model(ckpt_dir), thread_count(threads)
        if not (self._folder / NAMER).is_file():
            raise ModelError(f"{self._folder} has no {NAMER}: `earwitness train namer` makes one")
        self._heads = Heads.read(self._folder / NAMER)
        self._encode = open_encoder(self._heads.encoder, self._folder)
        self.classes = self._heads.classes

    def classify(self, cuts: Iterable[Source | Cut], no_burst_gate: float | None = GATE) -> list[Naming]:
        """Name 16 kHz arrays or files. From `no_burst_gate` up the label is `no_burst`; with None it never is."""
        gate = np.inf if no_burst_gate is None else probability(no_burst_gate, "no_burst_gate")
        found = ordered_map(shared_pool(self._threads), self._probs, as_cuts(cuts), 2 * self._threads)
        return [self._naming(classes, names, gate) for classes, names in found]

    def bursts(self, wavs: Iterable[Source], no_burst_gate: float | None = LOCATED_GATE) -> list[list[NamedSpan]]:
        """Locate the bursts of each recording, name them, and drop those that the gate rejects."""
        found = []
        for wav, _ in as_cuts(wavs):
            spans = self._locator.detect(wav)
            names = self.classify(cut_out(Recording(wav), ((s["start"], s["end"]) for s in spans)), no_burst_gate)
            found.append([NamedSpan(**s, **n) for s, n in zip(spans, names, strict=True) if n["label"] != NO_BURST])
        return found

    @cached_property
    def _locator(self) -> VocalBurstLocator:
        return VocalBurstLocator(self._folder, threads=self._threads)

    def _probs(self, cut: Cut) -> tuple[Floats, Floats]:
        if is_silent(cut.samples):
            return np.eye(len(self.classes), dtype=np.float32)[-1], np.zeros(len(self._heads.names), np.float32)
        classes, names = self._heads(self._encode(cut.samples)[None])
        return classes[0], names[0]

    def _naming(self, classes: Floats, names: Floats, gate: float) -> Naming:
        nothing = float(classes[-1])
        order = np.argsort(-classes[:-1], kind="stable").tolist()
        top = [
            (self.classes[index], round(float(classes[index]), 3)) for index in [*[-1] * (nothing >= gate), *order][:3]
        ]
        label, prob = top[0]
        finer = [
            (float(p), name)
            for p, (name, threshold) in zip(names, self._heads.names.items(), strict=True)
            if threshold is not None and p >= threshold and lexicon.NAMES.get(name, {}).get("label") == label
        ]
        name = max(finer, default=(0, label.replace("_", " ")))[1] if prob >= SURE else lexicon.family(label)
        family = lexicon.family(label)
        return Naming(label=label, prob=prob, labels=top, name=name, family=family, no_burst_prob=round(nothing, 3))


ProductionBurstScorer = VocalBurstNamer  # its name in LAION's documents
