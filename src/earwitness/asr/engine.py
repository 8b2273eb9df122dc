"""Whisper in int8: the encoder on ONNX Runtime, the decoder on CTranslate2."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from earwitness.asr import engine_files, mel
from earwitness.errors import ModelError
from earwitness.records import SAMPLE_RATE, Floats
from earwitness.runtime import open_session

MOST_TOKENS = 224  # half of the decoder's context, the most that Whisper writes for one input
_STEP_S = 2 * mel.HOP / SAMPLE_RATE


@dataclass(frozen=True)
class Hypothesis:
    tokens: list[str]
    ids: list[int]
    log_prob: float  # mean per token
    no_speech: float
    cut_short: bool


class Engine:
    def __init__(self, name: str, threads: int) -> None:
        folder = engine_files.prepare(name)
        self._encoder = open_session(folder / engine_files.ENCODER, threads)
        try:
            self._decoder = ctranslate2.models.Whisper(str(folder), compute_type="int8", intra_threads=threads)
            self.languages: list[str] = json.loads((folder / "config.json").read_bytes())["languages"]
            self._ids = {token: i for i, token in enumerate(json.loads((folder / "vocabulary.json").read_bytes()))}
        except (RuntimeError, OSError, ValueError) as error:
            raise ModelError(f"the engine files are damaged: delete {folder} to have them built again") from error
        self._bands: int = self._encoder.get_inputs()[0].shape[1]

    def encode(self, clips: Sequence[Floats]) -> Floats:
        """One clip at a time, since activations are quantised per call and clips must not affect each other."""
        return np.concatenate([self._encoder.run(None, {"mel": mel.log_mel(c, self._bands)[None]})[0] for c in clips])

    def language_odds(self, encoded: Floats) -> list[dict[str, float]]:
        guesses = self._decoder.detect_language(ctranslate2.StorageView.from_array(encoded))
        return [{token[2:-2]: prob for token, prob in guess} for guess in guesses]

    def generate(self, encoded: Floats, language: str) -> list[Hypothesis]:
        prompt = [*self._start(language), self._ids["<|notimestamps|>"]]
        results = self._decoder.generate(
            ctranslate2.StorageView.from_array(encoded),
            [prompt] * len(encoded),
            beam_size=1,
            max_length=2 * MOST_TOKENS,
            return_scores=True,
            return_no_speech_prob=True,
        )
        hypotheses = []
        for result in results:
            tokens = [token for token in result.sequences[0] if not (token.startswith("<|") and token.endswith("|>"))]
            ids = [self._ids[token] for token in tokens]
            cut_short = len(result.sequences[0]) >= MOST_TOKENS
            hypotheses.append(Hypothesis(tokens, ids, result.scores[0], result.no_speech_prob, cut_short))
        return hypotheses

    def align(self, encoded: Floats, language: str, ids: list[int], samples: int) -> NDArray[np.float64]:
        """For one clip, the second at which each token starts, and then at which the last one ends."""
        view = ctranslate2.StorageView.from_array(encoded[None])
        (result,) = self._decoder.align(view, self._start(language), [ids], samples // mel.HOP)
        tokens, steps = np.array(result.alignments).T
        return np.asarray(steps[np.searchsorted(tokens, np.arange(len(ids) + 1)).clip(max=len(steps) - 1)] * _STEP_S)

    def _start(self, language: str) -> list[int]:
        task = [f"<|{language}|>", "<|transcribe|>"] if self.languages else []
        return [self._ids[token] for token in ("<|startoftranscript|>", *task)]
