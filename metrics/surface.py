"""Scores of a predicted surface against a reference, each given as points sampled on it."""

from collections.abc import Sequence
from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array

from sketchzoo.losses import Neighbours, nearest_both_ways
from sketchzoo.losses.clouds import length

THRESHOLD = 0.01
Thresholds = float | Sequence[float] | Array


class SurfaceScores(NamedTuple):
    """Each is [...], but for k thresholds the three that depend on them are [..., k]."""

    accuracy: Array  # the mean distance from a predicted point to the nearest reference point
    completeness: Array  # the same from the reference to the prediction
    squared_accuracy: Array  # the means of the squared distances
    squared_completeness: Array
    precision: Array  # the share of predicted points closer to the reference than the threshold
    recall: Array  # the same of the reference points
    fscore: Array  # their harmonic mean, or 0 if both are 0
    normal_consistency: Array | None  # None unless both clouds came with normals

    @property
    def chamfer(self) -> Array:
        """What `chamfer` returns."""
        return self.squared_accuracy + self.squared_completeness


@jax.jit
def surface_scores(
    prediction: Array,
    reference: Array,
    threshold: Thresholds = THRESHOLD,
    *,
    prediction_normals: Array | None = None,
    reference_normals: Array | None = None,
    prediction_mask: Array | None = None,
    reference_mask: Array | None = None,
) -> SurfaceScores:
    """[..., n, 3], [..., m, 3] -> every score that follows from one neighbour search each way.

    `threshold` is one distance or several. Normals are shaped like their points; masks are false for padding.

    >>> scores = surface_scores(jnp.zeros((1, 3)), jnp.array([[1.0, 0, 0], [3, 0, 0]]), threshold=(2, 4))
    >>> float(scores.accuracy), float(scores.completeness), scores.recall.tolist()
    (1.0, 2.0, [0.5, 1.0])
    """
    forward, backward = nearest_both_ways(prediction, reference, prediction_mask, reference_mask)
    precise, recalled = (_share_within(way, jnp.asarray(threshold)) for way in (forward, backward))
    consistency = None
    if prediction_normals is not None and reference_normals is not None:
        chex.assert_equal_shape([prediction, prediction_normals])
        chex.assert_equal_shape([reference, reference_normals])
        ours, theirs = _unit(prediction_normals), _unit(reference_normals)
        consistency = (_alignment(forward, ours, theirs) + _alignment(backward, theirs, ours)) / 2
    return SurfaceScores(
        accuracy=forward.mean(forward.distances),
        completeness=backward.mean(backward.distances),
        squared_accuracy=forward.mean(forward.squared_distances),
        squared_completeness=backward.mean(backward.squared_distances),
        precision=precise,
        recall=recalled,
        fscore=2 * precise * recalled / jnp.where(precise + recalled == 0, 1, precise + recalled),
        normal_consistency=consistency,
    )


@jax.jit
def precision(prediction: Array, reference: Array, threshold: Thresholds = THRESHOLD) -> Array:
    """[..., n, 3], [..., m, 3] -> [...]: the share of predicted points that are near the reference."""
    return surface_scores(prediction, reference, threshold).precision


@jax.jit
def recall(prediction: Array, reference: Array, threshold: Thresholds = THRESHOLD) -> Array:
    """[..., n, 3], [..., m, 3] -> [...]: the share of reference points that are near the prediction."""
    return surface_scores(prediction, reference, threshold).recall


@jax.jit
def fscore(prediction: Array, reference: Array, threshold: Thresholds = THRESHOLD) -> Array:
    """[..., n, 3], [..., m, 3] -> [...]: the harmonic mean of precision and recall, from 0 to 1.

    >>> round(float(fscore(jnp.zeros((1, 3)), jnp.array([[0.0, 0, 0], [1, 0, 0]]))), 3)
    0.667
    """
    return surface_scores(prediction, reference, threshold).fscore


@jax.jit
def normal_consistency(
    prediction: Array, reference: Array, prediction_normals: Array, reference_normals: Array
) -> Array:
    """[..., n, 3], [..., m, 3] and normals of those shapes -> [...], from 0 to 1.

    The mean absolute cosine between a point's normal and its nearest neighbour's, averaged over both ways.
    """
    normals = {"prediction_normals": prediction_normals, "reference_normals": reference_normals}
    return surface_scores(prediction, reference, **normals).normal_consistency


def _share_within(way: Neighbours, thresholds: Array) -> Array:
    """Thresholds [] or [k] -> [...] or [..., k]."""
    chex.assert_rank(thresholds, {0, 1})
    distances = way.distances

    def share(threshold: Array) -> Array:
        return way.mean(jnp.where(jnp.isnan(distances), distances, distances < threshold))

    return jax.vmap(share, out_axes=-1)(thresholds) if thresholds.ndim else share(thresholds)


def _unit(normals: Array) -> Array:
    """[..., 3] -> [..., 3]. A zero normal stays zero, and so agrees with nothing."""
    normals = normals.astype(jnp.result_type(normals, jnp.float32))
    lengths = length(normals)[..., None]
    return normals / jnp.where(lengths == 0, 1, lengths)


def _alignment(way: Neighbours, query_normals: Array, target_normals: Array) -> Array:
    cosines = (query_normals * way.gather(target_normals)).sum(-1)
    return way.mean(jnp.where(jnp.isnan(way.squared_distances), jnp.nan, jnp.abs(cosines)))
