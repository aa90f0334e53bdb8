"""The Chamfer distance."""

import functools

import jax
from jax import Array

from sketchzoo.losses.neighbours import nearest_both_ways


@functools.partial(jax.jit, static_argnames="squared")
def chamfer(
    a: Array, b: Array, a_mask: Array | None = None, b_mask: Array | None = None, *, squared: bool = True
) -> Array:
    """[..., n, 3], [..., m, 3] -> [...]: the mean squared distance to the nearest point each way, added.

    Masks, [..., n] and [..., m], are false for padding. `squared=False` takes Euclidean distances instead.

    >>> import jax.numpy as jnp
    >>> a, b = jnp.array([[0.0, 0, 0]]), jnp.array([[3.0, 4, 0]])
    >>> float(chamfer(a, b)), float(chamfer(a, b, squared=False))
    (50.0, 10.0)
    """
    forward, backward = (
        way.mean(way.squared_distances if squared else way.distances)
        for way in nearest_both_ways(a, b, a_mask, b_mask)
    )
    return forward + backward
