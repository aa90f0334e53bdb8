"""The scores of the Princeton Shape Benchmark and SHREC, for rankings of a whole collection."""

from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array

_FIRST_PAGE = 32


class RankingScores(NamedTuple):
    """Each is [...], from 0 to 1. C is the number of relevant items; with none, all but the first are NaN."""

    nearest_neighbour: Array  # whether the first is relevant
    first_tier: Array  # recall among the first C
    second_tier: Array  # recall among the first 2C
    e_measure: Array  # the harmonic mean of precision and recall among the first 32
    dcg: Array  # discounted cumulative gain, over that of a perfect ranking
    average_precision: Array


@jax.jit
def ranking_scores(relevant: Array) -> RankingScores:
    """bool [..., n]: whether each item is of the query's class, best match first.

    >>> float(ranking_scores(jnp.array([False, True, False, True])).average_precision)
    0.5
    """
    chex.assert_type(relevant, bool)
    ranks, count = jnp.arange(1, relevant.shape[-1] + 1), relevant.sum(-1, keepdims=True)
    discounts, page = 1 / jnp.log2(jnp.maximum(ranks, 2)), min(_FIRST_PAGE, len(ranks))

    def recall_within(rank: Array | int) -> Array:
        return (relevant & (ranks <= rank)).sum(-1) / count[..., 0]

    return RankingScores(
        relevant[..., 0].astype(jnp.float32),
        recall_within(count),
        recall_within(2 * count),
        2 * recall_within(page) * count[..., 0] / (page + count[..., 0]),
        (relevant * discounts).sum(-1) / ((ranks <= count) * discounts).sum(-1),
        (relevant * relevant.cumsum(-1) / ranks).sum(-1) / count[..., 0],
    )


@jax.jit
def precision_at(relevant: Array, recalls: Array) -> Array:
    """bool [..., n] and [r] -> [..., r]: the best precision at each recall or beyond."""
    chex.assert_rank(recalls, 1)
    hits = relevant.cumsum(-1)[..., None, :]
    is_reached = hits >= recalls[:, None] * hits[..., -1:] - 1e-4
    return (is_reached * hits / jnp.arange(1, hits.shape[-1] + 1)).max(-1)
