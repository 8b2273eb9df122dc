"""The search for one clip's text. It knows nothing of batches or of the KV cache."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field

import numpy as np

from earwitness.core.records import Floats
from earwitness.whisper.step import Feed, Prediction
from earwitness.whisper.vocabulary import Vocabulary

MAX_NEW_TOKENS = 224  # half of the decoder's context, the most that Whisper writes for one input


@dataclass(frozen=True)
class Request:
    encoded: Floats  # (steps, width)
    language: str | None  # None: the likeliest
    prefix: Sequence[str] = ()  # tokens that the answer begins with
    max_new_tokens: int = MAX_NEW_TOKENS
    temperature: float = 0.0
    suppress: bool = True  # whether to forbid the brackets and signs that the model's settings name


@dataclass
class Hypothesis:
    language: str
    language_probs: dict[str, float]
    no_speech: float
    tokens: list[str] = field(default_factory=list)  # after the prefix
    log_probs: list[float] = field(default_factory=list)  # of each of those, and of the end
    attention: list[Floats] = field(default_factory=list)  # (heads, steps) for the prefix, the tokens and the end
    cut_short: bool = False

    @property
    def log_prob(self) -> float:
        return float(np.mean(self.log_probs))


# A search yields what to feed the decoder, and is sent a prediction for each token of that.
Search = Generator[list[Feed], list[Prediction], Hypothesis]


def search(request: Request, vocabulary: Vocabulary) -> Search:
    (latest,) = yield [Feed([vocabulary.start])]
    language_probs = vocabulary.language_probs(latest.log_probs)
    language = request.language or max(language_probs, key=language_probs.__getitem__)
    said = Hypothesis(language, language_probs, float(np.exp(latest.log_probs[vocabulary.no_speech])))
    if vocabulary.languages:
        for token in (f"<|{language}|>", "<|transcribe|>"):
            (latest,) = yield [Feed([vocabulary.ids[token]], latest.history)]
    for token in ("<|notimestamps|>", *request.prefix):
        (latest,) = yield [Feed([vocabulary.ids[token]], latest.history)]
        said.attention.append(latest.attention)
    while True:
        scores = latest.log_probs + vocabulary.penalties(request.suppress)
        if not said.tokens and not request.prefix:
            scores[vocabulary.blanks] = -np.inf
        if request.temperature:
            scores += request.temperature * np.random.default_rng().gumbel(size=len(scores))
        chosen = int(scores.argmax())
        said.log_probs.append(float(latest.log_probs[chosen]))
        if chosen == vocabulary.end or len(said.tokens) == request.max_new_tokens:
            said.cut_short = chosen != vocabulary.end
            return said
        said.tokens.append(vocabulary.tokens[chosen])
        (latest,) = yield [Feed([chosen], latest.history)]
        said.attention.append(latest.attention)
