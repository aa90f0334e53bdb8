"""Scores of a predicted solid against a reference, each given by its occupancy at the same places."""

import chex
import jax
import jax.numpy as jnp
from jax import Array


@jax.jit
def iou(prediction: Array, reference: Array, threshold: float = 0.5, *, mask: Array | None = None) -> Array:
    """[..., n], [..., n] -> [...]: the places inside both shapes over those inside either.

    Occupancies are booleans, or probabilities that are inside from `threshold` up. Flatten voxel grids.
    The mask, [..., n], is false for padding. Two empty shapes, or a NaN occupancy, give NaN.

    >>> float(iou(jnp.array([0.9, 0.8, 0.1]), jnp.array([True, False, False])))
    0.5
    """
    chex.assert_equal_shape([prediction, reference], dims=-1)
    counted = True if mask is None else mask.astype(bool)
    ours, theirs = (x if x.dtype == bool else x >= threshold for x in (prediction, reference))
    ratio = (ours & theirs & counted).sum(-1) / ((ours | theirs) & counted).sum(-1)
    return jnp.where(((jnp.isnan(prediction) | jnp.isnan(reference)) & counted).any(-1), jnp.nan, ratio)
