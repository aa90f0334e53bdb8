"""Exact nearest neighbours between two point clouds, without an n×m matrix."""

import functools

import jax
import jax.numpy as jnp
from jax import Array, lax

BLOCK = 16


def _squared(query: Array, target: Array) -> Array:
    x, y, z = (query[axis] - target[axis] for axis in range(3))
    return lax.bitcast_convert_type(x * x + y * y + z * z, jnp.int32)


def _scan(queries: Array, targets: Array) -> Array:
    targets = jnp.pad(targets, ((0, -len(targets) % BLOCK), (0, 0)), constant_values=jnp.inf)
    blocks, queries = targets.reshape(-1, BLOCK, 3), queries.T

    def step(carry: tuple[Array, Array, Array], item: tuple[Array, Array]) -> tuple[tuple, None]:
        latest, best, winner = carry
        block, number = item
        least = functools.reduce(jnp.minimum, [_squared(queries, point) for point in block])
        return (least, jnp.minimum(latest, best), jnp.where(latest < best, number - 1, winner)), None

    far = jnp.full_like(queries[0], 2**31 - 1, jnp.int32)
    (latest, best, winner), _ = lax.scan(step, (far, far, far * 0), (blocks, jnp.arange(len(blocks))))
    winner = jnp.where(latest < best, len(blocks) - 1, winner)
    return winner * BLOCK + _squared(queries[..., None], blocks[winner].transpose(2, 0, 1)).argmin(-1)


@jax.jit
def nearest_indices(queries: Array, targets: Array, target_mask: Array | None = None) -> Array:
    """[..., n, 3], [..., m, 3], [..., m] -> [..., n]: each query's nearest target."""
    if target_mask is not None:
        targets = jnp.where(target_mask[..., None], targets, jnp.inf)
    clouds = lax.stop_gradient((queries.astype(jnp.float32), targets.astype(jnp.float32)))
    return jnp.vectorize(_scan, signature="(n,3),(m,3)->(n)")(*clouds)
