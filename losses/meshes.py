"""Losses that keep a deforming mesh regular.

Vertices may have batch axes, and the index tables are shared by the whole batch. A mask is false for what
has been pruned away, and an example with nothing left gives zero.
"""

import jax
import jax.numpy as jnp
from jax import Array, lax

from sketchzoo.losses.clouds import sum_of_squares
from sketchzoo.losses.neighbours import gather

_SHORTEST = 1e-6  # bounds the gradient of a direction when an edge or a face collapses


@jax.jit
def edge_loss(vertices: Array, edges: Array, mask: Array | None = None) -> Array:
    """[..., v, 3], [e, 2], [..., e] -> [...]: the mean squared length of the edges.

    >>> float(edge_loss(jnp.array([[0.0, 0, 0], [3, 4, 0]]), jnp.array([[0, 1]])))
    25.0
    """
    vectors = _edge_vectors(vertices, edges)
    return masked_mean(_dot(vectors, vectors), mask)


@jax.jit
def normal_loss(vertices: Array, normals: Array, edges: Array, mask: Array | None = None) -> Array:
    """[..., v, 3], [..., v, 3], [e, 2], [..., e] -> [...]: how far the edges leave the true surface.

    It is the mean absolute cosine between an edge and the true unit normal at each of its ends.
    """
    directions = _unit(_edge_vectors(vertices, edges))
    first, second = (jnp.abs(_dot(directions, normals[..., ends, :])) for ends in edges.T)
    return masked_mean((first + second) / 2, mask)


@jax.jit
def laplacian_loss(before: Array, after: Array, neighbours: Array) -> Array:
    """[..., v, 3], [..., v, 3], [v, k] -> [...]: the mean squared change in (vertex − its neighbours' mean).

    A vertex with fewer than k neighbours fills its row with its own index.
    """
    moves = after - before
    degrees = (neighbours != jnp.arange(len(neighbours))[:, None]).sum(-1, keepdims=True)
    change = sum(moves - moves[..., column, :] for column in neighbours.T) / degrees
    return _dot(change, change).mean(-1)


@jax.jit
def smoothness_loss(vertices: Array, faces: Array, edge_faces: Array, mask: Array | None = None) -> Array:
    """[..., v, 3], [f, 3], [e, 2], [..., e] -> [...]: the sum of (1 + cos dihedral angle)² over the edges.

    `edge_faces` holds the two faces at each edge, which must be wound alike. A flat mesh gives zero.
    """
    normals = _unit(area_vectors(vertices, faces))
    bends = (1 - _dot(*(normals[..., side, :] for side in edge_faces.T))) ** 2
    return (bends if mask is None else jnp.where(mask, bends, 0)).sum(-1)


@jax.jit
def boundary_loss(vertices: Array, ends: Array, mask: Array) -> Array:
    """[..., v, 3], [..., v, 2], [..., v] -> [...]: how jagged the open boundaries are.

    It is the mean L1 norm of the sum of the two `boundary_directions`, over the vertices in the mask.
    """
    return masked_mean(jnp.abs(boundary_directions(vertices, ends).sum(-2)).sum(-1), mask)


def boundary_directions(vertices: Array, ends: Array) -> Array:
    """[..., v, 3], [..., v, 2] -> [..., v, 2, 3]: unit vectors from each vertex to the two that it names."""
    return jnp.stack([_unit(gather(vertices, end) - vertices) for end in jnp.unstack(ends, axis=-1)], -2)


@jax.jit
def area_vectors(vertices: Array, faces: Array) -> Array:
    """[..., v, 3], [f, 3] -> [..., f, 3]: each face's normal, as long as its area."""
    a, b, c = (vertices[..., corner, :] for corner in faces.T)
    return jnp.cross(b - a, c - a) / 2


def masked_mean(values: Array, weights: Array | None) -> Array:
    """[..., n], [..., n] -> [...]. The weights may be a mask. If all are zero, so is the mean."""
    if weights is None:
        return values.mean(-1)
    total = weights.sum(-1)
    return (values * weights).sum(-1) / jnp.where(total > 0, total, 1)


def _edge_vectors(vertices: Array, edges: Array) -> Array:
    return vertices[..., edges[:, 1], :] - vertices[..., edges[:, 0], :]


def _dot(a: Array, b: Array) -> Array:
    x, y, z = jnp.unstack(a * b, axis=-1)
    return x + y + z


def _unit(vectors: Array) -> Array:
    return vectors * lax.rsqrt(sum_of_squares(jnp.unstack(vectors, axis=-1)) + _SHORTEST**2)[..., None]
