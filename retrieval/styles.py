"""The paper's clusters of sketching styles and of users, learned from feedback."""

import numpy as np

from sketchzoo.retrieval.clusters import Clusters, cluster
from sketchzoo.retrieval.content import likeness


def sketching_styles(sketches: np.ndarray, groups: np.ndarray) -> Clusters:
    """[n, slots, d], and each one's model cluster int [n] -> styles, each within one model cluster."""
    labels, exemplars = np.zeros(len(groups), int), list[int]()
    for group in np.unique(groups):
        members = np.flatnonzero(groups == group)
        styles = cluster(sketches[members], likeness)
        labels[members] = len(exemplars) + styles.labels
        exemplars.extend(members[styles.exemplars])
    return Clusters(labels, np.array(exemplars))


def user_similarity(users: np.ndarray, sketches: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """int [n] from 0 up, [n, slots, d] and int [n] -> [users, users].

    A slice of the user × user × model tensor holds the mean likeness of two users' sketches of one model
    cluster. The slices are averaged, each weighted by how differently people draw it: a simple model looks
    the same from every hand, and says little. Users with no cluster in common get the mean of the rest.
    """
    count = users.max() + 1
    totals, weights = np.zeros((2, count, count))
    for group in np.unique(groups):
        drawers, rows = np.unique(users[groups == group], return_inverse=True)
        if len(drawers) > 1:
            shares = np.eye(len(drawers))[rows] / np.bincount(rows)
            alike = shares.T @ likeness(*[sketches[groups == group]] * 2) @ shares
            weight = max(1 - alike[~np.eye(len(drawers), dtype=bool)].mean(), 1e-6)
            totals[np.ix_(drawers, drawers)] += weight * alike
            weights[np.ix_(drawers, drawers)] += weight
    np.fill_diagonal(weights, 0)
    similarity = np.divide(totals, weights, out=np.zeros_like(totals), where=weights > 0)
    similarity[weights == 0] = similarity[weights > 0].mean() if weights.any() else 0
    np.fill_diagonal(similarity, 1)
    return similarity


def user_clusters(similarity: np.ndarray) -> Clusters:
    return cluster(np.arange(len(similarity)), lambda first, second: similarity[np.ix_(first, second)])
