"""How many speakers there are: too many clusters at first, merged while the evidence does not tell them apart."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from earwitness.core.records import Floats, Word
from earwitness.core.writing import ends_sentence
from earwitness.speakers.clustering import Labels, centroids, first_voices, group_means
from earwitness.speakers.phrases import Phrase
from earwitness.speakers.sequence import likeliest_speakers

RUN_PAUSE_S, RUN_S = 0.3, 6.0  # phrases of one sentence are clustered together, up to this pause and this length
NEIGHBOUR_PAUSE_S = 0.5
MOST_PAIRS, PRIOR_PAIRS = 100, 300  # what a recording's own variation counts for, and an even one
WITHIN = 0.72  # the usual cosine of two phrases of one speaker
PRIOR_PHRASES = 4  # that the recording's figure counts for, beside a cluster's own
SHORTEST_S = 0.5  # of a phrase that counts in these figures
APART = 0.65  # the separation from which two clusters are two speakers
MOST_SECONDS = 40.0  # a longer cluster is no more evidence, since one voice does drift
FEW = 12  # from so many clusters down, the phrases are assigned again after each merge


class Heard(NamedTuple):
    phrases: list[Phrase]
    embeddings: Floats
    seconds: Floats

    def through(self, whitening: Floats) -> "Heard":
        return self._replace(embeddings=whitened(self.embeddings, whitening))


def find_voices(words: Sequence[Word], heard: Heard, count: int | None = None) -> Floats:
    """A centroid for each speaker. With `count` there are so many, unless there is too little speech."""
    runs = _runs(words, heard, RUN_PAUSE_S, RUN_S)
    voices = first_voices(*group_means(heard.embeddings, heard.seconds, runs), count or 1)
    while len(voices) > (count or 1):
        clusters = _Clusters(heard, likeliest_speakers(words, *heard, voices))
        merged = clusters.merge(count)
        while merged and len(clusters.voices) > FEW:
            merged = clusters.merge(count)
        if count and len(clusters.voices) < count:  # some got no phrase
            return voices[np.argsort(-(heard.seconds @ (heard.embeddings @ voices.T)))[:count]]
        voices = clusters.voices
        if not merged:
            break
    return voices


def whitening_for(words: Sequence[Word], heard: Heard) -> Floats:
    """A matrix that shrinks the directions in which this recording's voices vary within a sentence (WCCN)."""
    runs = _runs(words, heard, NEIGHBOUR_PAUSE_S, np.inf)
    pairs = np.flatnonzero((np.diff(runs) == 0) & (np.minimum(heard.seconds[1:], heard.seconds[:-1]) > 0.4))
    differences = heard.embeddings[pairs + 1] - heard.embeddings[pairs]
    size = heard.embeddings.shape[1]
    scatter = differences.T @ differences / 2 * min(1, MOST_PAIRS / max(1, len(pairs)))
    variances, directions = np.linalg.eigh(scatter + PRIOR_PAIRS * (1 - WITHIN) / size * np.eye(size))
    return np.asarray(directions / np.sqrt(variances), np.float32)


def whitened(embeddings: Floats, whitening: Floats) -> Floats:
    turned = embeddings @ whitening
    return np.asarray(turned / (np.linalg.norm(turned, axis=1, keepdims=True) + 1e-12))


def _runs(words: Sequence[Word], heard: Heard, pause: float, longest: float) -> Labels:
    """A number for each phrase, which is the same while one sentence goes on."""
    numbers, seconds = [0], heard.seconds[0]
    for (before, after), length in zip(pairwise(heard.phrases), heard.seconds[1:], strict=True):
        goes_on = after.start - before.end < pause and not ends_sentence(words[before.stop - 1].word)
        if goes_on and seconds + length <= longest:
            numbers.append(numbers[-1])
            seconds += length
        else:
            numbers.append(numbers[-1] + 1)
            seconds = length
    return np.array(numbers)


class _Clusters:
    """Sums over each cluster's phrases, weighted by their seconds, which add up when two clusters are merged."""

    def __init__(self, heard: Heard, labels: Labels) -> None:
        weights = np.where(heard.seconds >= SHORTEST_S, heard.seconds, 1e-3 * heard.seconds + 1e-9).astype(np.float32)
        means, self._seconds = group_means(heard.embeddings, weights, labels)
        self._sums = means * self._seconds[:, None]
        _, self._squares = group_means(heard.embeddings, np.square(weights), labels)

    @property
    def voices(self) -> Floats:
        return centroids(self._sums, np.ones(len(self._sums), np.float32), np.arange(len(self._sums)))

    def merge(self, count: int | None) -> bool:
        """Merge the two that are least apart, unless they are two speakers or only `count` are left."""
        if len(self._sums) <= (count or 1):
            return False
        apart = self._separations()
        kept, gone = np.unravel_index(apart.argmin(), apart.shape)
        if count is None and apart[kept, gone] > APART:
            return False
        for sums in (self._sums, self._seconds, self._squares):
            sums[kept] += sums[gone]
        self._sums, self._seconds, self._squares = (
            np.delete(sums, gone, axis=0) for sums in (self._sums, self._seconds, self._squares)
        )
        return True

    def _separations(self) -> Floats:
        """How much more alike two clusters' own phrases are than each other's, times the root of their seconds."""
        means = self._sums / self._seconds[:, None]
        between = means @ means.T
        own_share = self._squares / np.square(self._seconds)  # of a mean's square: each phrase with itself
        within = (np.diag(between) - own_share) / np.maximum(1 - own_share, 1e-3)
        others = 1 / own_share - 1  # the phrases that a phrase is compared with
        overall = (within @ others + 2 * WITHIN) / (others.sum() + 2)
        within = (within * others + overall * PRIOR_PHRASES) / (others + PRIOR_PHRASES)
        seconds = np.minimum(2 / (1 / self._seconds[:, None] + 1 / self._seconds), MOST_SECONDS)
        apart: Floats = ((within[:, None] + within) / 2 - between) * np.sqrt(seconds)
        np.fill_diagonal(apart, np.inf)
        return apart
