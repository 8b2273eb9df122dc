"""Who laughed: a vocal sound's speaker, from its voice and its place among the turns."""

from collections.abc import Sequence

import numpy as np

from earwitness.core import taxonomy
from earwitness.core.intervals import OverlapIndex
from earwitness.core.records import Event, Floats, Word
from earwitness.speakers.clustering import Labels

SURE = 0.75  # the probability from which a sound is given to a speaker
VOICE_SHARE = 0.5  # a laugh or a cough says less of its speaker than speech of the same length does
NEAR_S = 0.5  # a word this far away counts for 1/e of one that touches the sound
LISTENER = 0.15  # what any speaker counts for, beside 1 for a word on each side
LISTENERS_BREATH = 0.01  # which is seldom loud enough to be heard
BEFORE_A_BREATH = 0.2  # one breathes in to speak, so the next word counts for more


def speakers_of_sounds(
    sounds: Sequence[Event], voice_evidence: Floats, words: Sequence[Word], labels: Labels
) -> list[int | None]:
    """None where it is unclear. `voice_evidence` is (sounds, speakers), and `labels` are the words' speakers."""
    index = OverlapIndex((word.start, word.end) for word in words)
    found: list[int | None] = []
    for sound, evidence in zip(sounds, voice_evidence, strict=True):
        near = [(words[at], int(labels[at])) for at in index.around(sound["start"], sound["end"])]
        odds = _prior(sound, near, len(evidence)) * np.exp(VOICE_SHARE * (evidence - evidence.max()))
        found.append(int(odds.argmax()) if odds.max() >= SURE * odds.sum() else None)
    return found


def _prior(sound: Event, near: Sequence[tuple[Word, int]], speakers: int) -> Floats:
    is_breath = sound["label"] in taxonomy.IN_ANY_SPEECH
    before, after = np.zeros((2, speakers), np.float32)
    for word, speaker in near:
        gap = max(0.0, word.start - sound["end"], sound["start"] - word.end)
        side = before if word.start + word.end < sound["start"] + sound["end"] else after
        side[speaker] = max(side[speaker], np.exp(-gap / NEAR_S))
    if is_breath:
        return np.asarray(LISTENERS_BREATH + BEFORE_A_BREATH * before + after)
    return np.asarray(LISTENER + (before + after) / 2)
