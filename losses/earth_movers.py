"""The earth mover's distance, and the matching and the lower bound behind it."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from sketchzoo.losses import auction
from sketchzoo.losses.clouds import Cloud, as_clouds, to_unit_scale
from sketchzoo.losses.neighbours import pair_up

TOLERANCE = 1e-3


class Matching(NamedTuple):
    """A bijection between two clouds. The optimum lies between `lower_bound` and `distance`."""

    partners: Array  # [..., n]: the index in b for each point of a; meaningless for padding
    distance: Array  # [...]: the mean distance between partners; differentiable
    lower_bound: Array  # [...]: up to float32 rounding, no bijection does better
    converged: Array  # [...]: whether the bound proves the distance to be within the tolerance


@jax.jit
def match(
    a: Array,
    b: Array,
    a_mask: Array | None = None,
    b_mask: Array | None = None,
    *,
    tolerance: float = TOLERANCE,
) -> Matching:
    """[..., n, 3], [..., n, 3] -> a bijection whose mean distance is at most 1 + tolerance times the least.

    Masks, [..., n], are false for padding. The distance is NaN if they leave unequal counts or no point,
    or if a point is NaN or infinite.
    """
    first, second = as_clouds(a, b, a_mask, b_mask)
    if a.shape[-2] != b.shape[-2]:
        raise ValueError(f"EMD pairs points one to one, but the clouds have {a.shape[-2]} and {b.shape[-2]}.")

    def solve(first: Cloud, second: Cloud) -> tuple[Array, Array]:
        return _match_pair(first, second, jnp.asarray(tolerance, jnp.float32))

    for _ in first.mask.shape[:-1]:
        solve = jax.vmap(solve)
    partners, bound = solve(first, second)
    pairs = pair_up(first, second, partners)
    distance = jnp.where(first.mask.sum(-1) == second.mask.sum(-1), pairs.mean(pairs.distances), jnp.nan)
    bound = jnp.minimum(bound, jax.lax.stop_gradient(distance))
    return Matching(partners, distance, bound, distance <= bound * (1 + tolerance))


@jax.jit
def emd(
    a: Array,
    b: Array,
    a_mask: Array | None = None,
    b_mask: Array | None = None,
    *,
    tolerance: float = TOLERANCE,
) -> Array:
    """[..., n, 3], [..., n, 3] -> [...]: the mean Euclidean distance under the best bijection. See `match`.

    >>> float(emd(jnp.array([[0.0, 0, 0], [8, 0, 0]]), jnp.array([[8.0, 1, 0], [0, 0, 3]])))
    2.0
    """
    return match(a, b, a_mask, b_mask, tolerance=tolerance).distance


def _match_pair(first: Cloud, second: Cloud, tolerance: Array) -> tuple[Array, Array]:
    a_order, b_order = jnp.argsort(~first.mask), jnp.argsort(~second.mask)  # padding goes last
    a, b = first.searchable()[a_order], second.searchable()[b_order]
    # The auction's steps are fractions of the clouds' extent, wherever the origin is.
    centre = a.min(0) / 2 + a.max(0) / 2
    a, b, unit = to_unit_scale(a / 2 - centre / 2, b / 2 - centre / 2)  # halved, lest a difference overflow
    count = jnp.maximum(jnp.minimum(first.mask.sum(), second.mask.sum()), 1)
    partners, bound = auction.solve(a, b, count, tolerance)
    return jnp.zeros_like(partners).at[a_order].set(b_order[partners].astype(jnp.int32)), 2 * unit * bound
