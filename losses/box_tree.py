"""The CPU's neighbour search: a tree of bounding boxes, walked by packets of nearby queries.

A box is skipped only if it is no closer to any query than that query's best so far, so the search is exact.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from sketchzoo.losses.clouds import sum_of_squares
from sketchzoo.losses.morton import morton_order
from sketchzoo.losses.serial import (
    from_bits,
    least,
    least_of,
    least_position,
    loop_state,
    read,
    serial_kernel,
    to_bits,
)

LEAF = 32  # targets in a leaf
PACKET = 2 * LEAF  # queries that walk together, one in each vector lane


class SortedCloud(NamedTuple):
    """A cloud along the Morton curve, its last point repeated to fill a whole number of packets."""

    points: Array  # [3, padded n]
    order: Array  # [padded n]: where each was in the cloud


class Walk(NamedTuple):
    node: Array  # the next to try, or 0 at the end
    trail: Array  # bit k is set if the sibling of the node's k-th ancestor is still to be tried
    best: Array  # [PACKET]: the bits of each query's least squared distance so far
    best_leaf: Array  # [PACKET]: where it was found


def search_both_ways(a: Array, b: Array) -> tuple[Array, Array]:
    """[n, 3], [m, 3] -> [n], [m]: the index of each point's nearest in the other cloud."""
    sorted_a, sorted_b = _sort(a), _sort(b)
    return _search(sorted_a, sorted_b)[: len(a)], _search(sorted_b, sorted_a)[: len(b)]


def _sort(cloud: Array) -> SortedCloud:
    order = jnp.pad(morton_order(cloud.T), (0, -len(cloud) % PACKET), mode="edge")
    return SortedCloud(cloud[order].T, order)


def _search(queries: SortedCloud, targets: SortedCloud) -> Array:
    packets = queries.points.reshape(3, -1, PACKET).swapaxes(0, 1)
    leaves = targets.points.reshape(3, -1, LEAF).swapaxes(0, 1)
    best_leaves = _nearest_leaves(packets, leaves, _boxes(leaves)).ravel()
    found = targets.order[_nearest_in_leaves(queries.points.T, best_leaves, leaves)]
    return jnp.zeros_like(found).at[queries.order].set(found)


def _boxes(leaves: Array) -> Array:
    """[leaves, 3, LEAF] -> [nodes, 2, 3]: low and high corners.

    The root is node 1, node k has the children 2k and 2k + 1, and the second half are the leaves.
    """
    spare = (1 << (len(leaves) - 1).bit_length()) - len(leaves)
    members = jnp.moveaxis(leaves, -1, 0)
    # With the high corner negated, merging is a minimum and an empty box is infinitely far away.
    corners = jnp.stack([least_of(members), least_of(-members)], axis=1)
    levels = [jnp.pad(corners, ((0, spare), (0, 0), (0, 0)), constant_values=jnp.inf)]
    while len(levels[0]) > 1:
        levels.insert(0, levels[0].reshape(-1, 2, 2, 3).min(1))
    return jnp.concatenate([levels[0], *levels]) * jnp.array([[1], [-1]], jnp.float32)


@serial_kernel
def _nearest_leaves(packets: Array, leaves: Array, boxes: Array) -> Array:
    """[packets, 3, PACKET] -> [packets, PACKET]: the leaf that holds each query's nearest target."""
    return lax.map(lambda packet: _walk(packet, leaves, boxes), packets)


@serial_kernel
def _nearest_in_leaves(queries: Array, best_leaves: Array, leaves: Array) -> Array:
    """[n, 3], [n] -> [n]. Finding the point afterwards halves the work of the walk's inner loop."""

    def locate(pair: tuple[Array, Array]) -> Array:
        query, leaf = pair
        return leaf * LEAF + least_position(_squared_bits(query, read(leaves, leaf)))

    return lax.map(locate, (queries, best_leaves))


def _squared_bits(a: Array, b: Array) -> Array:
    """[3, ...], [3, ...] -> [...]"""
    return to_bits(sum_of_squares(a[axis] - b[axis] for axis in range(3)))


def _walk(packet: Array, leaves: Array, boxes: Array) -> Array:
    """[3, PACKET] -> [PACKET]: depth first, the more promising child before the other."""
    first_leaf = len(boxes) // 2

    def promise(node: Array, best: Array) -> Array:
        """Negative if the node's box is closer to some query than its best so far."""
        low, high = read(boxes, node)
        gaps = (jnp.maximum(to_bits(low[k] - packet[k]), to_bits(packet[k] - high[k])) for k in range(3))
        return least(to_bits(sum_of_squares(from_bits(jnp.maximum(gap, 0)) for gap in gaps)) - best)

    def try_node(walk: Walk) -> Walk:
        def descend(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            node, trail, _ = state
            left, right = promise(2 * node, walk.best), promise(2 * node + 1, walk.best)
            both, either = jnp.maximum(left, right) < 0, jnp.minimum(left, right) < 0
            return 2 * node + (right < left), 2 * trail + both, either

        start = walk.node, walk.trail, promise(walk.node, walk.best) < 0
        node, trail, at_leaf = lax.while_loop(
            lambda state: state[2] & (state[0] < first_leaf), descend, start
        )
        leaf = node - first_leaf

        def measure() -> Array:
            return least_of([_squared_bits(packet, target) for target in read(leaves, leaf).T])

        closest = lax.cond(at_leaf, measure, lambda: walk.best)
        climb = lax.population_count((trail & -trail) - 1)  # to the lowest set bit
        return Walk(
            node=(node >> climb) ^ 1,
            trail=(trail >> climb) ^ 1,
            best=jnp.minimum(closest, walk.best),
            best_leaf=jnp.where(closest < walk.best, leaf, walk.best_leaf),
        )

    # The root's "sibling" is node 0, which ends the walk.
    root = Walk(
        jnp.array(1), jnp.array(1), to_bits(jnp.full(PACKET, jnp.inf, jnp.float32)), jnp.zeros(PACKET, int)
    )
    return lax.while_loop(lambda walk: walk.node > 0, try_node, loop_state(root, packet)).best_leaf
