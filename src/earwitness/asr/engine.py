"""Whisper in int8: the encoder on ONNX Runtime, the decoder on CTranslate2."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from earwitness.asr import engine_files, mel
from earwitness.errors import ModelError
from earwitness.records import SAMPLE_RATE, Floats
from earwitness.runtime import open_session

MOST_TOKENS = 224  # half of the decoder's context, the most that Whisper writes for one input
_STEP_S = 2 * mel.HOP / SAMPLE_RATE

Times = NDArray[np.float64]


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
            config = json.loads((folder / "config.json").read_bytes())
            self.languages: list[str] = config["languages"]
            self.steps: int = config["steps"]  # the longest input, in 10 ms
            self.tags: list[str] = config["tags"]  # those that `train asr` taught it
            self._ids = {token: i for i, token in enumerate(json.loads((folder / "vocabulary.json").read_bytes()))}
        except (RuntimeError, OSError, ValueError) as error:
            raise ModelError(f"the engine files are damaged: delete {folder} to have them built again") from error
        self._bands: int = self._encoder.get_inputs()[0].shape[1]

    @staticmethod
    @lru_cache(maxsize=2)
    def shared(name: str, threads: int) -> "Engine":
        """Loading takes longer than transcribing a clip, and a recogniser and a captioner may use the same model."""
        return Engine(name, threads)

    def encode(self, clip: Floats, steps: int = mel.STEPS) -> Floats:
        """A batch of one, since activations are quantised per call and clips must not affect each other."""
        encoded: Floats = self._encoder.run(None, {"mel": mel.log_mel(clip, self._bands, steps)[None]})[0]
        return encoded

    def language_odds(self, encoded: Floats) -> dict[str, float]:
        (guess,) = self._decoder.detect_language(ctranslate2.StorageView.from_array(encoded[None]))
        return {token[2:-2]: prob for token, prob in guess}

    def complete(self, encoded: Floats, opening: Sequence[str], most: int, temperature: float) -> list[list[str]]:
        """Up to `most` English tokens after `opening`, with none of them forbidden."""
        prompt = [*self._start("en"), *(self._ids[token] for token in ("<|notimestamps|>", *opening))]
        results = self._decoder.generate(
            ctranslate2.StorageView.from_array(encoded),
            [prompt] * len(encoded),
            beam_size=1,
            max_length=2 * (most + len(prompt)),
            suppress_tokens=[],
            sampling_topk=0 if temperature else 1,
            sampling_temperature=temperature or 1,
        )
        return [_text_tokens(result.sequences[0]) for result in results]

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
            tokens = _text_tokens(result.sequences[0])
            ids = [self._ids[token] for token in tokens]
            cut_short = len(result.sequences[0]) >= MOST_TOKENS
            hypotheses.append(Hypothesis(tokens, ids, result.scores[0], result.no_speech_prob, cut_short))
        return hypotheses

    def align(self, encoded: Floats, language: str, ids: list[int], samples: int) -> tuple[Times, list[float]]:
        """For one clip, the second at which each token starts and the last one ends, and each token's probability."""
        view = ctranslate2.StorageView.from_array(encoded[None])
        (result,) = self._decoder.align(view, self._start(language), [ids], samples // mel.HOP)
        tokens, steps = np.array(result.alignments).T
        starts = steps[np.searchsorted(tokens, np.arange(len(ids) + 1)).clip(max=len(steps) - 1)]
        return starts * _STEP_S, result.text_token_probs

    def _start(self, language: str) -> list[int]:
        task = [f"<|{language}|>", "<|transcribe|>"] if self.languages else []
        return [self._ids[token] for token in ("<|startoftranscript|>", *task)]


def _text_tokens(tokens: Sequence[str]) -> list[str]:
    return [token for token in tokens if not (token.startswith("<|") and token.endswith("|>"))]
