"""What training asks of a transformers speech model, and what its two families share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.utterances import Times
from earwitness.errors import ModelError, OptionError, error_line


class SpeechModel(ABC):
    loader: Any
    epochs: int  # MNV-17's settings
    learning_rate: float
    fresh: Sequence[str] = ()  # parameters that hold new symbols

    def __init__(self, source: str) -> None:
        try:
            self.features = transformers.AutoFeatureExtractor.from_pretrained(source)
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(source)
            self.model = self.loader.from_pretrained(source, dtype=torch.float32).eval()
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot load {source}: {error_line(error)}") from error

    @property
    def longest(self) -> float:
        """In seconds."""
        return float(getattr(self.features, "chunk_length", None) or "inf")

    @property
    def is_whisper(self) -> bool:
        return bool(self.model.config.model_type == "whisper")

    def limit(self, seconds: int) -> None:
        raise OptionError("--seconds is for Whisper, whose input has a fixed length")

    @abstractmethod
    def prepare(self, texts: Sequence[str], frozen: int) -> None:
        """Make the model ready to learn these transcripts. Its lowest `frozen` layers stay as they are."""

    @abstractmethod
    def labels(self, text: str, language: str) -> list[int]: ...

    @abstractmethod
    def recognise(self, clips: Sequence[Floats], language: str) -> list[str]: ...

    @abstractmethod
    def loss(self, clips: Sequence[Floats], labels: Sequence[list[int]], times: Sequence[Times]) -> torch.Tensor: ...

    def save(self, out: Path) -> None:
        for part in (self._merged_model(), self.tokenizer, self.features):
            part.save_pretrained(out)

    def _merged_model(self) -> Any:
        return self.model

    def _inputs(self, clips: Sequence[Floats]) -> Any:
        padding = "max_length" if self.is_whisper else "longest"
        with torch.autocast("cpu", enabled=False):
            inputs = self.features(list(clips), sampling_rate=SAMPLE_RATE, padding=padding, return_tensors="pt")
        return inputs.to(self.model.device)

    def _freeze(self, layers: int) -> None:
        """Every parameter that comes before the encoder's layer of this number."""
        if not layers:
            return
        for name, weight in self.model.named_parameters():
            if re.search(rf"encoder\.layers\.{layers}\.", name):
                return
            weight.requires_grad_(False)
        raise OptionError(f"the model's encoder does not have more than {layers} layers")
