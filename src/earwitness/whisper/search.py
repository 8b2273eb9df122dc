"""The search for one clip's text. It knows nothing of batches or of the KV cache."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earwitness.core.records import Floats
from earwitness.whisper.step import Feed, Prediction
from earwitness.whisper.vocabulary import Vocabulary

MAX_NEW_TOKENS = 224  # half of the decoder's context, the most that Whisper writes for one input
PREFILL = 16  # tokens that are fed in one step: each gives a row of log probabilities, which is large
BEAM_REACH = 1.5  # a text that falls this far behind the best one, in log probability, is given up
REJOINED = 2  # texts that end in so many equal tokens will go on alike, so only the better is kept


@dataclass(frozen=True)
class Request:
    encoded: Floats  # (steps, width)
    language: str
    prefix: Sequence[str] = ()  # tokens that the answer begins with
    max_new_tokens: int = MAX_NEW_TOKENS
    temperature: float = 0.0
    suppress: bool = True  # whether to forbid the brackets and signs that the model's settings name
    prompt: Sequence[str] = ()  # tokens that Whisper takes for the text before this clip
    translate: bool = False  # into English
    beam: int = 1  # the most texts that are followed at once


@dataclass
class Hypothesis:
    tokens: list[str]  # after the prefix
    log_probs: list[float]  # of each of those, and of the end
    attention: list[Floats]  # (heads, steps) for each token, the prefix's too, and the end
    no_speech: float
    cut_short: bool = False

    @property
    def log_prob(self) -> float:
        return float(np.mean(self.log_probs))


class _Text(NamedTuple):
    """A text so far. Its last token has not been fed to the decoder yet."""

    ids: tuple[int, ...] = ()
    log_probs: tuple[float, ...] = ()
    attention: tuple[Floats, ...] = ()
    history: tuple[int, ...] = ()
    score: float = 0.0

    def followed_by(self, token: int, prediction: Prediction) -> "_Text":
        log_prob = float(prediction.log_probs[token])
        return _Text(
            (*self.ids, token),
            (*self.log_probs, log_prob),
            (*self.attention, prediction.attention),
            prediction.history,
            self.score + log_prob,
        )


# A search yields what to feed the decoder, and is sent a prediction for each token of that.
Search = Generator[list[Feed], list[Prediction], Hypothesis]


def search(request: Request, vocabulary: Vocabulary) -> Search:
    """A beam search that is only as wide as the model is unsure. Where one token stands out, it is greedy."""
    opening = vocabulary.opening(request.language, request.translate, request.prompt, request.prefix)
    attention: list[Floats] = []
    history: tuple[int, ...] = ()
    no_speech = 0.0
    for first in range(0, len(opening), PREFILL):
        block = opening[first : first + PREFILL]
        predictions = yield [Feed(block, history)]
        history = predictions[-1].history
        attention += [prediction.attention for prediction in predictions]
        if vocabulary.start in block:
            no_speech = float(np.exp(predictions[block.index(vocabulary.start)].log_probs[vocabulary.no_speech]))
    of_prefix = attention[len(opening) - len(request.prefix) - 1 : -1]

    live = [_Text()]
    predictions = predictions[-1:]
    ended: list[_Text] = []
    while True:
        texts = _likeliest(_continuations(live, predictions, request, vocabulary), request.beam)
        live = []
        for text in texts:
            if text.ids[-1] == vocabulary.end or len(text.ids) > request.max_new_tokens:
                ended.append(text)
            else:
                live.append(text)
        if not live or len(ended) >= request.beam:
            break
        predictions = yield [Feed(text.ids[-1:], text.history) for text in live]

    best = max(ended, key=lambda text: text.score / len(text.ids))
    return Hypothesis(
        tokens=[vocabulary.tokens[token] for token in best.ids[:-1]],
        log_probs=list(best.log_probs),
        attention=[*of_prefix, *best.attention],
        no_speech=no_speech,
        cut_short=best.ids[-1] != vocabulary.end,
    )


def _continuations(
    live: Sequence[_Text], predictions: Sequence[Prediction], request: Request, vocabulary: Vocabulary
) -> list[_Text]:
    longer = []
    for text, prediction in zip(live, predictions, strict=True):
        scores = prediction.log_probs + vocabulary.penalties(request.suppress)
        if not text.ids and not request.prefix:
            scores[vocabulary.blanks] = -np.inf
        if request.temperature:
            scores += request.temperature * np.random.default_rng().gumbel(size=len(scores))
        near = np.flatnonzero(scores >= scores.max() - BEAM_REACH)
        best = near[np.argsort(-scores[near], kind="stable")[: request.beam]]
        longer += [text.followed_by(int(token), prediction) for token in best]
    return longer


def _likeliest(texts: Sequence[_Text], most: int) -> list[_Text]:
    ranked = sorted(texts, key=lambda text: -text.score)
    by_ending: dict[tuple[int, ...], _Text] = {}
    for text in ranked:
        if text.score >= ranked[0].score - BEAM_REACH:
            by_ending.setdefault(text.ids[-REJOINED:], text)
    return list(by_ending.values())[:most]
