"""Exact nearest neighbours between two point clouds, without an n×m matrix."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from sketchzoo.losses import box_tree
from sketchzoo.losses.clouds import Cloud, as_clouds, length, sum_of_squares, to_unit_scale

TREE_MINIMUM = 128  # points in the smaller cloud, below which a tree is not worth compiling
PAIRS_AT_ONCE = 2**26  # bounds the memory of the exhaustive search, should a compiler not fuse it


class Neighbours(NamedTuple):
    """Each query's nearest target. Distances are differentiable in both clouds."""

    indices: Array  # [..., n]; among equally near targets, any one
    offsets: Array  # [..., n, 3]: query minus target; zero for padding; NaN if either cloud is unsound
    mask: Array  # [..., n]: false for the queries that are padding

    @property
    def squared_distances(self) -> Array:
        """[..., n]"""
        return sum_of_squares(jnp.unstack(self.offsets, axis=-1))

    @property
    def distances(self) -> Array:
        """[..., n]"""
        return length(self.offsets)

    def gather(self, features: Array) -> Array:
        """[..., m, c] -> [..., n, c]: the features, such as normals, of each query's nearest target."""
        return gather(features, self.indices)

    def mean(self, values: Array) -> Array:
        """[..., n] -> [...]: the mean over the queries that are not padding."""
        # Fused with the distances that feed it, the CPU's sum is many times slower.
        counted = lax.optimization_barrier(jnp.where(self.mask, values, 0))
        return counted.sum(-1) / self.mask.sum(-1)


@jax.jit
def nearest_both_ways(
    a: Array, b: Array, a_mask: Array | None = None, b_mask: Array | None = None
) -> tuple[Neighbours, Neighbours]:
    """[..., n, 3], [..., m, 3], masks [..., n] and [..., m] -> the neighbours from a to b and from b to a.

    A cloud is unsound, and gives NaN distances, if it is all padding or has a NaN or infinite point.

    >>> forward, _ = nearest_both_ways(jnp.zeros((1, 3)), jnp.array([[9.0, 0, 0], [3, 4, 0]]))
    >>> forward.indices.tolist(), forward.distances.tolist()
    ([1], [5.0])
    """
    first, second = as_clouds(a, b, a_mask, b_mask)
    search = _search_pair
    for _ in first.mask.shape[:-1]:
        search = jax.vmap(search)
    forward, backward = search(first, second)
    return pair_up(first, second, forward), pair_up(second, first, backward)


@jax.jit
def nearest(
    queries: Array, targets: Array, query_mask: Array | None = None, target_mask: Array | None = None
) -> Neighbours:
    """One direction of `nearest_both_ways`. The other is not computed."""
    return nearest_both_ways(queries, targets, query_mask, target_mask)[0]


@jax.jit
def nearest_indices(queries: Array, targets: Array, target_mask: Array | None = None) -> Array:
    """[..., n, 3], [..., m, 3], [..., m] -> [..., n]: the index of each query's nearest target."""
    return nearest(queries, targets, target_mask=target_mask).indices


def gather(features: Array, indices: Array) -> Array:
    """[..., m, c], [..., n] -> [..., n, c]"""
    return jnp.vectorize(lambda rows, picks: rows[picks], signature="(m,c),(n)->(n,c)")(features, indices)


def pair_up(queries: Cloud, targets: Cloud, indices: Array) -> Neighbours:
    """Measures from each query to the target chosen for it. Gradients flow here, not through the choice."""
    offsets = queries.points - gather(targets.points, indices)
    offsets = jnp.where((queries.sound & targets.sound)[..., None, None], offsets, jnp.nan)
    return Neighbours(indices, jnp.where(queries.mask[..., None], offsets, 0), queries.mask)


def _search_pair(first: Cloud, second: Cloud) -> tuple[Array, Array]:
    a, b = first.searchable(), second.searchable()
    if a.dtype == jnp.float64:  # the search is in float32, which a distant origin would use up
        a, b = a - a[0], b - a[0]
    a, b, _ = to_unit_scale(a, b)
    if min(len(a), len(b)) < TREE_MINIMUM:
        forward, backward = exhaustive_search(a, b)
    else:
        forward, backward = lax.platform_dependent(
            a, b, cpu=box_tree.search_both_ways, default=exhaustive_search
        )
    return second.stand_ins(forward), first.stand_ins(backward)


def exhaustive_search(a: Array, b: Array) -> tuple[Array, Array]:
    """[n, 3], [m, 3] -> [n], [m]: tries every pair, in one fused reduction on an accelerator."""

    def one_way(queries: Array, targets: Array) -> Array:
        def closest(query: Array) -> Array:
            return lax.argmin(sum_of_squares(query[k] - targets[:, k] for k in range(3)), 0, jnp.int32)

        return lax.map(closest, queries, batch_size=max(PAIRS_AT_ONCE // len(targets), 1))

    return one_way(a, b), one_way(b, a)
