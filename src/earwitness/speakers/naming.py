"""Naming speakers from a sample of each one's voice."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from earwitness.audio import load_audio
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.errors import AudioError, OptionError
from earwitness.speakers.clustering import centroids
from earwitness.speakers.model import SpeakerModel

SAME_PERSON = 0.7  # the cosine between a sample and a speaker from which they match
WINDOW = 2 * SAMPLE_RATE
SHORTEST_S = 1.0


class KnownVoices:
    def __init__(self, model: SpeakerModel, samples: Mapping[str, str | Path]) -> None:
        self._names = list(samples)
        self._voices = np.array([_voice(model, name, path) for name, path in samples.items()])

    def match(self, speakers: Sequence[str], voices: Floats) -> dict[str, str]:
        """New names for those `speakers` who sound like a sample, the likeliest pairs first. No name is given twice."""
        similarity = np.einsum("sd,nd->sn", voices, self._voices)
        names: dict[str, str] = {}
        for speaker, sample in sorted(np.ndindex(similarity.shape), key=lambda pair: -similarity[pair]):
            is_free = speakers[speaker] not in names and self._names[sample] not in names.values()
            if is_free and similarity[speaker, sample] >= SAME_PERSON:
                names[speakers[speaker]] = self._names[sample]
        return names


def _voice(model: SpeakerModel, name: str, path: str | Path) -> Floats:
    try:
        samples = load_audio(path)
    except AudioError as error:
        raise OptionError(f"{path}, the voice of {name}: {error}") from error
    embeddings, seconds = model.embed(np.array_split(samples, max(1, round(len(samples) / WINDOW))))
    if seconds.sum() < SHORTEST_S:
        raise OptionError(f"{path} holds under {SHORTEST_S:g} s of {name}'s voice: give 5 s or more")
    voice: Floats = centroids(embeddings, seconds, np.zeros(len(seconds), np.intp))[0]
    return voice
