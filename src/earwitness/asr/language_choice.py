"""Which language each phrase of a recording is in."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from earwitness.asr.chunks import SURE_SPEECH, Chunk
from earwitness.audio.levels import FRAME_S

# Costs are in units of log probability.
SURE_S = 2.0  # of speech, which gives Whisper's opinion a weight of 1
MOST_WEIGHT = 3.0
LEAST_PROB = 0.01  # so that no single phrase is beyond doubt
NEW_LANGUAGE = 5.0  # the cost of changing to a language that the recording has not had
KNOWN_LANGUAGE = 2.0
SHORT_PAUSE_S = 0.6
IN_SHORT_PAUSE = 1.0  # more, since people change languages between sentences


class Evidence(NamedTuple):
    probs: Mapping[str, float]
    speech_s: float
    pause_s: float  # before the phrase


def phrase_evidence(chunk: Chunk, opinions: Sequence[Mapping[str, float]]) -> list[Evidence]:
    spans = [chunk.voiced(phrase) for phrase in chunk.phrases()]
    evidence = []
    last_voiced = -len(chunk)
    for (first, stop), probs in zip(spans, opinions, strict=True):
        speech_s = (1 + (chunk.speech[first:stop] > SURE_SPEECH).sum()) * FRAME_S
        evidence.append(Evidence(probs, speech_s, (chunk.places[first] - last_voiced) * FRAME_S))
        last_voiced = chunk.places[stop - 1]
    return evidence


class LanguageTracker:
    """Follows one recording. A change of language has a cost, so an accent or a name does not bring one about."""

    def __init__(self, candidates: Sequence[str]) -> None:
        self._candidates = list(candidates)
        self._known: set[str] = set()
        self._latest: str | None = None

    def choose(self, phrases: Sequence[Evidence]) -> list[str]:
        """The cheapest languages for the next phrases. Those that prove to be in them are then cheaper to return to."""
        first_guess = self._cheapest(phrases, self._known)
        return self._cheapest(phrases, self._known | set(first_guess))

    def confirm(self, language: str) -> None:
        """The latest passage had words, in this language. One without words settles nothing."""
        self._known.add(language)
        self._latest = language

    def _cheapest(self, phrases: Sequence[Evidence], known: set[str]) -> list[str]:
        """The Viterbi path."""
        stay = np.arange(len(self._candidates))
        entry = np.array([KNOWN_LANGUAGE if code in known else NEW_LANGUAGE for code in self._candidates])
        totals = np.zeros(len(stay))
        if self._latest:
            totals = np.where(stay == self._candidates.index(self._latest), 0.0, np.inf)
        origins = []
        for phrase in phrases:
            changed = totals.min() + entry
            if phrase.pause_s < SHORT_PAUSE_S:
                changed += IN_SHORT_PAUSE
            origins.append(np.where(changed < totals, totals.argmin(), stay))
            totals = np.minimum(totals, changed) + self._costs(phrase)
        path = [int(totals.argmin())]
        for origin in reversed(origins[1:]):
            path.append(int(origin[path[-1]]))
        return [self._candidates[index] for index in reversed(path)]

    def _costs(self, phrase: Evidence) -> np.ndarray:
        probs = np.array([phrase.probs[code] for code in self._candidates]) + 1e-12
        weight = min(phrase.speech_s / SURE_S, MOST_WEIGHT)
        return np.asarray(-weight * np.log(probs / probs.sum() + LEAST_PROB))
