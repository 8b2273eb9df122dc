"""Agglomerative clustering of voice embeddings, in time that grows linearly with their number."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy

from earwitness.core.records import Floats

Labels = NDArray[np.intp]

RELIABLE_S = 0.7  # a shorter phrase's embedding is too noisy to found a speaker
SAME_VOICE = 0.72  # the mean cosine from which two groups of phrases are one cluster
FEWEST_S = 3.0  # in a cluster, unless it is unlike all the others
UNLIKE = 0.45
BLOCK, GROUPS_OF_A_BLOCK = 1000, 100


def first_voices(embeddings: Floats, seconds: Floats, at_least: int = 1) -> Floats:
    """A centroid of length 1 for each cluster. One speaker may have several."""
    chosen = seconds >= RELIABLE_S
    if chosen.sum() < 2 * at_least:
        chosen = seconds > 0
    means, weights = _condensed(embeddings[chosen], seconds[chosen])
    if len(means) < 2:
        return centroids(means, weights, np.zeros(len(means), np.intp))
    tree = _tree(means)
    voices = centroids(means, weights, _by_similarity(tree, means, weights))
    if len(voices) < at_least:
        return centroids(means, weights, _by_count(tree, weights, at_least))
    return voices


def centroids(embeddings: Floats, seconds: Floats, labels: Labels) -> Floats:
    """Of each label from 0 up that is in use. A negative label is nobody's."""
    means, _ = group_means(embeddings, seconds, labels)
    return np.asarray(means / (np.linalg.norm(means, axis=1, keepdims=True) + 1e-12))


def group_means(embeddings: Floats, seconds: Floats, labels: Labels) -> tuple[Floats, Floats]:
    """The mean of each label in use, weighted by seconds, and its seconds in all."""
    used = labels >= 0
    groups, members = np.unique(labels[used], return_inverse=True)
    sums = np.zeros((len(groups), embeddings.shape[1]))
    np.add.at(sums, members, embeddings[used] * seconds[used, None])
    totals = np.bincount(members, seconds[used], len(groups))
    return (sums / np.maximum(totals, 1e-30)[:, None]).astype(np.float32), totals.astype(np.float32)


def _tree(means: Floats) -> NDArray[np.float64]:
    """Average linkage on the cosine. The product of two groups' means is their members' mean cosine."""
    distances = 1 - (means @ means.T).astype(np.float64)
    return np.asarray(hierarchy.linkage(distances[np.triu_indices(len(means), 1)].clip(0), "average"))


def _condensed(embeddings: Floats, seconds: Floats) -> tuple[Floats, Floats]:
    """At most a BLOCK of small groups, so that time and memory grow linearly with a recording's length."""
    while len(embeddings) > BLOCK:
        parts = []
        for block in np.array_split(np.arange(len(embeddings)), -(-len(embeddings) // BLOCK)):
            labels = hierarchy.fcluster(_tree(embeddings[block]), GROUPS_OF_A_BLOCK, "maxclust")
            parts.append(group_means(embeddings[block], seconds[block], labels))
        embeddings, seconds = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    return embeddings, seconds


def _by_similarity(tree: NDArray[np.float64], means: Floats, seconds: Floats) -> Labels:
    labels: Labels = hierarchy.fcluster(tree, 1 - SAME_VOICE, "distance") - 1
    groups, totals = group_means(means, seconds, labels)
    kept: list[int] = []
    for group in np.argsort(-totals):
        nearest = max((float(groups[group] @ groups[other]) for other in kept), default=-1.0)
        if totals[group] >= FEWEST_S or nearest < UNLIKE:
            kept.append(int(group))
    return np.where(np.isin(labels, kept), labels, -1)


def _by_count(tree: NDArray[np.float64], seconds: Floats, count: int) -> Labels:
    """The highest cut with so many groups of some size. Outliers split off first, and must not count as speakers."""
    least = min(FEWEST_S, float(seconds.sum()) / (4 * count))
    for groups in range(count, max(count, len(seconds)) + 1):
        labels: Labels = hierarchy.fcluster(tree, groups, "maxclust") - 1
        totals = np.bincount(labels, seconds)
        if (totals >= least).sum() >= count:
            break
    else:
        labels = hierarchy.fcluster(tree, count, "maxclust") - 1
        totals = np.bincount(labels, seconds)
    return np.where(np.isin(labels, np.argsort(-totals)[:count]), labels, -1)
