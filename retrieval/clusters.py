"""Clusters whose number is learned, each with an exemplar: affinity propagation."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sketchzoo.geometry.seeds import random_stream

_MOST_CANDIDATES = 1500  # its time and memory grow with the square of this
_BLOCK = 4096

Similarity = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Clusters(NamedTuple):
    labels: np.ndarray  # int [n]
    exemplars: np.ndarray  # int [clusters]: the item that stands for each


def cluster(items: np.ndarray, similarity: Similarity = np.inner) -> Clusters:
    """[n, ...] -> its clusters. `similarity` compares [a, ...] with [b, ...], and gives [a, b].

    In a large collection the exemplars are elected by a random sample, and all join their nearest.
    """
    from sklearn.cluster import affinity_propagation  # searching by content does without its slow import

    candidates = np.sort(random_stream("exemplars").permutation(len(items))[:_MOST_CANDIDATES])
    matrix = np.asarray(similarity(items[candidates], items[candidates]), np.float64)
    with warnings.catch_warnings(action="ignore"):  # about ties, and oscillation between equal answers
        elected = affinity_propagation(matrix, damping=0.7, random_state=0)[0]
    exemplars = candidates[elected if len(elected) else [matrix.sum(axis=1).argmax()]]
    blocks = np.array_split(items, range(_BLOCK, len(items), _BLOCK))
    labels = np.concatenate([similarity(block, items[exemplars]).argmax(axis=1) for block in blocks])
    used, labels = np.unique(labels, return_inverse=True)  # of two equal exemplars, one gets no member
    return Clusters(labels, exemplars[used])
