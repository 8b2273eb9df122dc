"""Whisper's opinion of the language of each phrase in a chunk."""

from collections.abc import Callable, Sequence

import numpy as np

from earwitness.asr.chunks import Chunk
from earwitness.core.intervals import Run
from earwitness.core.records import Floats

SAMPLED_STEPS = 100  # of a phrase's part of the encoder's output
CLEAR = 0.9  # a language's probability
MIXED = 0.01  # a second language's probability, at which it may be spoken too
SURELY_MIXED = 0.25
HALVINGS = 3
SHORTEST_HALF = 30  # frames of certain speech

Probs = dict[str, float]
Identify = Callable[[Sequence[Floats]], list[Probs]]


def by_sampling(chunk: Chunk, encoded: Floats, identify: Identify) -> list[Probs]:
    """From each phrase's own steps, so nothing is encoded again. Only small models keep the language there.

    The decoder was trained on whole inputs, and is surer of those. So the whole decides where no phrase is clear.
    """
    spans = [chunk.voiced(phrase) for phrase in chunk.phrases()]
    steps = [np.linspace(2 * first, 2 * stop - 1, SAMPLED_STEPS).round().astype(int) for first, stop in spans]
    opinions = identify([encoded[each] for each in steps])
    if max(max(probs.values()) for probs in opinions) < CLEAR:
        return identify([encoded]) * len(spans)
    return opinions


def by_halving(chunk: Chunk, encoded: Floats, identify: Identify, encode: Callable[[Chunk], Floats]) -> list[Probs]:
    """From the whole input and, where that hints at a second language, from its halves, each encoded alone."""

    def audio(phrases: Sequence[Run]) -> Chunk:
        return chunk[phrases[0][0] : phrases[-1][1]]

    def refine(phrases: Sequence[Run], probs: Probs, halvings: int) -> list[Probs]:
        cuts = [at for at in range(1, len(phrases)) if has_speech(phrases[:at]) and has_speech(phrases[at:])]
        if not halvings or not cuts or _runner_up(probs) < MIXED:
            return [probs] * len(phrases)
        middle = (phrases[0][0] + phrases[-1][1]) / 2
        cut = min(cuts, key=lambda at: abs(phrases[at][0] - middle))
        halves = [phrases[:cut], phrases[cut:]]
        opinions = [identify([encode(audio(half))])[0] for half in halves]
        differ = _likeliest(opinions[0]) != _likeliest(opinions[1])
        found = []
        for half, opinion in zip(halves, opinions, strict=True):
            # A slight accent is the same in each half, and is not worth halving again.
            closer = differ or _runner_up(opinion) > min(2 * _runner_up(probs), SURELY_MIXED)
            found += refine(half, opinion, halvings - 1 if closer else 0)
        return found

    def has_speech(phrases: Sequence[Run]) -> bool:
        return audio(phrases).certain_frames >= SHORTEST_HALF

    return refine(chunk.phrases(), identify([encoded])[0], HALVINGS)


def _likeliest(probs: Probs) -> str:
    return max(probs, key=probs.__getitem__)


def _runner_up(probs: Probs) -> float:
    return sorted(probs.values())[-2]
