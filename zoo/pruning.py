"""Holes in a template, with static shapes: a mask `kept` [b, f] says which of its faces are left."""

import jax
import jax.numpy as jnp

from sketchzoo.losses.meshes import masked_mean
from sketchzoo.zoo.templates import Template


def prune(template: Template, kept: jax.Array, errors: jax.Array, limit: float) -> jax.Array:
    """[b, f] and [b, f] -> [b, f]: drops the faces whose error is over the limit, then tidies the rims.

    An unfamiliar sketch can have large errors everywhere, and must still give a mesh. So the limit is at
    least the mesh's mean error, and a pruning that would leave nothing is not made.
    """
    left = kept & (errors <= jnp.maximum(limit, masked_mean(errors, kept))[:, None])
    pinched = _rim_edges(template, left)[0].sum(-1) > 1  # two rims meet at this vertex
    left &= ~pinched[:, template.faces].any(-1)
    spike = (left[:, template.neighbour_faces[..., 0]] & template.is_neighbour).sum(-1) == 1
    left &= ~spike[:, template.faces].any(-1)
    return jnp.where(left.any(-1, keepdims=True), left, kept)


def find_boundary(template: Template, kept: jax.Array) -> tuple[jax.Array, jax.Array]:
    """Each vertex's next and previous one along its rim [b, v, 2], and whether it is on just one [b, v]."""
    ahead, behind = _rim_edges(template, kept)
    ends = [jnp.where(edges, template.neighbours, 0).max(-1) for edges in (ahead, behind)]
    return jnp.stack(ends, axis=-1), ahead.sum(-1) == 1


def _rim_edges(template: Template, kept: jax.Array) -> tuple[jax.Array, jax.Array]:
    """[b, v, k] each: the edges to a vertex's neighbours with a face only on the left, and only the right."""
    left, right = (kept[:, template.neighbour_faces[..., side]] for side in range(2))
    return left & ~right, right & ~left
