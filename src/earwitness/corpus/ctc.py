"""Forced alignment of words to audio with a Hugging Face CTC model."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.errors import ModelError, error_line

ANYTHING = -1  # a symbol that matches any sound: it keeps a laugh from being spelled with the next word's letters
ANYTHING_COST = 1.0  # nats a frame under the best symbol, so that it does not take the words too


class Aligner:
    def __init__(self, name: str, adapter: str | None = None) -> None:
        """`adapter` is the language of a model that has one per language, as MMS does."""
        from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer, logging

        logging.set_verbosity_error()  # it reports weights that only training uses as missing
        language = {"target_lang": adapter} if adapter else {}
        try:
            tokenizer = AutoTokenizer.from_pretrained(name, **language)
            self._features = AutoFeatureExtractor.from_pretrained(name)
            self._model = AutoModelForCTC.from_pretrained(
                name, ignore_mismatched_sizes=bool(adapter), **language
            ).eval()
        except (OSError, ValueError, KeyError) as error:
            raise ModelError(f"cannot load {name} as a CTC model: {error_line(error)}") from error
        self._symbols: dict[str, int] = tokenizer.get_vocab()
        self._blank: int = tokenizer.pad_token_id
        self._space = self._symbols.get(getattr(tokenizer, "word_delimiter_token", None) or "")

    def spell(self, word: str) -> list[int]:
        """The symbols of a word's letters, in whichever case the model has, and without accents if need be."""
        symbols = []
        for letter in word:
            bare = unicodedata.normalize("NFD", letter)[0]
            forms = (letter, letter.lower(), letter.upper(), bare.lower(), bare.upper())
            if unicodedata.category(letter)[0] in "LM" or letter == "'":
                known = [self._symbols[form] for form in forms if form in self._symbols]
                symbols += known[:1]
        return symbols

    def align(self, samples: Floats, words: Sequence[Sequence[int]]) -> tuple[list[tuple[float, float]], float] | None:
        """Each word's start and end, and the letters' geometric mean probability. None if the text cannot fit."""
        import torch

        with torch.inference_mode():
            inputs = self._features(samples, sampling_rate=SAMPLE_RATE, return_tensors="pt")
            log_probs = self._model(**inputs).logits[0].log_softmax(1).numpy()
        symbols: list[int] = []
        spans = []
        for word in words:
            spans.append((len(symbols), len(symbols) + len(word) - 1))
            symbols += word
            if self._space is not None and word[0] != ANYTHING:
                symbols.append(self._space)
        scores = np.column_stack([log_probs, log_probs.max(axis=1) - ANYTHING_COST])  # ANYTHING indexes the last
        path = viterbi(scores, symbols, self._blank)
        if path is None:
            return None
        step = len(samples) / SAMPLE_RATE / len(path)
        times = []
        for first, last in spans:
            start = np.searchsorted(path, 2 * first + 1)
            end = np.searchsorted(path, 2 * last + 1, "right")
            times.append((float(start * step), float(end * step)))
        emitted = np.array(symbols)[(path - 1) // 2]
        letters = np.flatnonzero((path % 2 == 1) & (emitted != ANYTHING))
        confidence = float(np.exp(scores[letters, emitted[letters]].mean())) if len(letters) else 1.0
        return times, confidence


def viterbi(log_probs: Floats, symbols: Sequence[int], blank: int) -> NDArray[np.int64] | None:
    """The best CTC state of each frame. State 2k + 1 is symbol k, and even states are blanks."""
    states = np.full(2 * len(symbols) + 1, blank)
    states[1::2] = symbols
    jump_cost = np.where(np.r_[False, False, states[2:] != states[:-2]], 0, -np.inf)
    best = np.r_[0.0, np.full(len(states) - 1, -np.inf)]
    moves = np.zeros((len(log_probs), len(states)), np.int8)
    for frame, scores in enumerate(log_probs):
        padded = np.r_[-np.inf, -np.inf, best]
        options = np.stack([best, padded[1:-1], padded[:-2] + jump_cost])
        moves[frame] = options.argmax(axis=0)
        best = options.max(axis=0) + scores[states]
    state = len(states) - 2 + int(best[-2:].argmax())
    if best[state] == -np.inf:
        return None
    path = np.zeros(len(log_probs), np.int64)
    for frame in reversed(range(len(log_probs))):
        path[frame] = state
        state -= int(moves[frame, state])
    return path
