"""The Chamfer distance."""

import jax
import jax.numpy as jnp
from jax import Array

from sketchzoo.losses.neighbours import nearest_indices


def _one_way(a: Array, b: Array, a_mask: Array | None, b_mask: Array | None) -> Array:
    offsets = a - jnp.take_along_axis(b, nearest_indices(a, b, b_mask)[..., None], axis=-2)
    if a_mask is not None:
        offsets = jnp.where(a_mask[..., None], offsets, 0)
    return jnp.square(offsets).sum(-1).mean(-1, where=None if a_mask is None else a_mask.astype(bool))


@jax.jit
def chamfer(a: Array, b: Array, a_mask: Array | None = None, b_mask: Array | None = None) -> Array:
    """[..., n, 3], [..., m, 3] -> [...]: the mean squared neighbour distance each way, added."""
    return _one_way(a, b, a_mask, b_mask) + _one_way(b, a, b_mask, a_mask)
