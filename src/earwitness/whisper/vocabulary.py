"""Whisper's tokens by id, and those that it may write."""

from collections.abc import Sequence

import numpy as np

from earwitness.core.records import Floats
from earwitness.whisper.layout import EngineMetadata
from earwitness.whisper.tokens import SPACE


class Vocabulary:
    def __init__(self, metadata: EngineMetadata) -> None:
        self.tokens = metadata.tokens
        self.languages = metadata.languages
        self.ids = {token: index for index, token in enumerate(self.tokens)}
        self.end = self.ids["<|endoftext|>"]
        self.start = self.ids["<|startoftranscript|>"]
        self.no_timestamps = self.ids["<|notimestamps|>"]
        self.no_speech = self.no_timestamps - 1  # its spelling differs between models
        self.blanks = [self.end, self.ids[SPACE]]

        after_end = range(self.end + 1, len(self.tokens))
        special = [index for index in after_end if self.tokens[index].startswith("<|")]
        self._without_special = np.zeros(len(self.tokens), np.float32)
        self._without_special[special] = -np.inf
        self._without_suppressed = self._without_special.copy()
        self._without_suppressed[metadata.suppressed] = -np.inf

    def opening(self, language: str, translate: bool, prompt: Sequence[str], prefix: Sequence[str]) -> list[int]:
        """The ids that the decoder reads before it writes."""
        tokens = ["<|startofprev|>", *prompt] if prompt else []
        tokens.append("<|startoftranscript|>")
        if self.languages:
            tokens += [f"<|{language}|>", "<|translate|>" if translate else "<|transcribe|>"]
        tokens += ["<|notimestamps|>", *prefix]
        return [self.ids[token] for token in tokens]

    def penalties(self, suppress: bool) -> Floats:
        """To add to log probabilities. Special tokens are never written."""
        return self._without_suppressed if suppress else self._without_special

    def language_probs(self, log_probs: Floats) -> dict[str, float]:
        """From the prediction that follows the start token."""
        if not self.languages:
            return {"en": 1.0}
        first = self.start + 1
        probs = np.exp(log_probs[first : first + len(self.languages)].astype(np.float64))
        return dict(zip(self.languages, (probs / probs.sum()).tolist(), strict=True))
