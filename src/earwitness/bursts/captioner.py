"""A sentence for each burst."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from earwitness.audio import Source, levels
from earwitness.audio.levels import loudest
from earwitness.bursts import lexicon, traits
from earwitness.bursts.cuts import Cut, as_cuts
from earwitness.bursts.namer import LOCATED_GATE, VocalBurstNamer
from earwitness.core.records import Floats
from earwitness.errors import OptionError
from earwitness.runtime.session import choose_device, thread_count
from earwitness.whisper import mel, models, tokens
from earwitness.whisper.engine import Engine
from earwitness.whisper.search import Request

BATCH = 16
STOCK_STEPS = 400  # stock Whisper hears the loudest 4 s
STOCK_TOKENS = 5
MOST_TOKENS = 200
NO_BURST_CAPTION = "No vocal burst."


class VocalBurstCaptioner:
    """`model` is a Whisper size, repository or folder.

    A model that was tuned to caption writes its own text. Stock Whisper (by default, any `openai/` name) only names
    the sound, if its answer is begun with a bracket; the sentence is built round that word from measurements.
    """

    def __init__(
        self,
        model: str | Path = "small",
        *,
        temperature: float = 0.0,
        stock: bool | None = None,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self._device = choose_device(device)
        self._threads = thread_count(threads)
        self._namer: VocalBurstNamer | None = None  # loaded when it is first needed
        self.name = models.full_name(str(model))
        self.temperature = _checked(temperature)
        self.stock = models.is_stock(self.name) if stock is None else stock
        self._engine = Engine.shared(self.name, self._threads, self._device)

    def caption(
        self,
        cuts: Iterable[Source | Cut],
        labels: Sequence[str] | None = None,
        names: Sequence[str] | None = None,
        *,
        temperature: float | None = None,
    ) -> list[str]:
        """Caption 16 kHz arrays or files, greedily or at a `temperature`. No caption contradicts its label.

        Without `labels`, stock Whisper's captions take theirs from the embedded namer.
        """
        pieces = as_cuts(cuts)
        temperature = self.temperature if temperature is None else _checked(temperature)
        if any(given is not None and len(given) != len(pieces) for given in (labels, names)):
            raise OptionError(f"there are {len(pieces)} cuts, so labels and names need as many items")
        if labels is None and self.stock:
            self._namer = self._namer or VocalBurstNamer(device=self._device, threads=self._threads)
            namings = self._namer.classify(pieces, LOCATED_GATE)
            labels = [naming["label"] for naming in namings]
            names = [naming["name"] for naming in namings]
        blank = [""] * len(pieces)
        texts = self._texts([cut.samples for cut in pieces], temperature)
        return [self._sentence(*parts) for parts in zip(pieces, texts, labels or blank, names or blank, strict=True)]

    def _texts(self, clips: Sequence[Floats], temperature: float) -> list[str]:
        texts = [""] * len(clips)
        audible = [index for index, clip in enumerate(clips) if not levels.is_silent(clip)]
        for first in range(0, len(audible), BATCH):
            batch = audible[first : first + BATCH]
            requests = [self._request(clips[index], temperature) for index in batch]
            for index, hypothesis in zip(batch, self._engine.decode(requests), strict=True):
                texts[index] = " ".join(tokens.decode(hypothesis.tokens).split())
        return texts

    def _request(self, clip: Floats, temperature: float) -> Request:
        steps = min(STOCK_STEPS, self._engine.steps) if self.stock else self._engine.steps
        heard = loudest(clip, steps * mel.HOP // levels.FRAME)
        if not self.stock:
            return Request(self._engine.encode(heard, steps), "en", [], MOST_TOKENS, temperature, suppress=False)
        encoded = self._engine.encode(levels.at_usual_level(heard), steps)
        return Request(encoded, "en", [tokens.SPACE + "("], STOCK_TOKENS, temperature, suppress=False)

    def _sentence(self, cut: Cut, text: str, label: str, name: str) -> str:
        if label == lexicon.NO_BURST or not (text or label):
            return NO_BURST_CAPTION
        contradicts = bool(label) and lexicon.contradicts(text, label)
        if text and not self.stock and not contradicts:
            return text
        noun = lexicon.mentions(text).get(label) or lexicon.noun(label)
        return traits.describe(traits.measure(cut), noun, lexicon.adjective(name))


def _checked(temperature: float) -> float:
    if not 0 <= temperature < np.inf:
        raise OptionError(f"the temperature must be from 0 up, got {temperature}")
    return temperature


def beside(asr_model: str | Path) -> str:
    """The captioner that goes with a recogniser: the same model if it is stock Whisper, so that one is loaded."""
    return str(asr_model) if models.is_stock(models.full_name(str(asr_model))) else "small"
