"""The likeliest speaker of each phrase, given its voice and its neighbours: Viterbi over a hidden Markov model."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from earwitness.core.records import Floats, Word
from earwitness.core.writing import ends_clause, ends_sentence
from earwitness.speakers.clustering import Labels
from earwitness.speakers.phrases import Phrase

# In units of log likelihood.
EVIDENCE = 20.0  # of a difference of 1 in the cosine, in a long phrase
HALF_EVIDENCE_S = 0.6
AFTER_SENTENCE, AFTER_CLAUSE, WITHIN_CLAUSE = 0.5, 1.5, 3.0  # the cost of a change of speaker, without a pause
PAUSE_HALVES_S = 0.4  # a pause this long halves that cost


def likeliest_speakers(
    words: Sequence[Word], phrases: Sequence[Phrase], embeddings: Floats, seconds: Floats, voices: Floats
) -> Labels:
    scores = evidence(embeddings, seconds, voices)
    best = scores[0]
    origins = []
    for (before, after), score in zip(pairwise(phrases), scores[1:], strict=True):
        changing = best.max() - _change_cost(words[before.stop - 1], words[after.first])
        origins.append(np.where(best >= changing, np.arange(len(voices)), best.argmax()))
        best = np.maximum(best, changing) + score
        best -= best.max()
    path = [int(best.argmax())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return np.array(path[::-1], np.intp)


def evidence(embeddings: Floats, seconds: Floats, voices: Floats) -> Floats:
    """Log likelihoods as (clips, speakers), up to a constant for each clip. A short clip says less."""
    weight = EVIDENCE * seconds / (seconds + HALF_EVIDENCE_S)
    return np.asarray(embeddings @ voices.T * weight[:, None])


def _change_cost(word: Word, following: Word) -> float:
    cost = WITHIN_CLAUSE
    if ends_sentence(word.word):
        cost = AFTER_SENTENCE
    elif ends_clause(word.word):
        cost = AFTER_CLAUSE
    return cost / (1 + max(0.0, following.start - word.end) / PAUSE_HALVES_S)
