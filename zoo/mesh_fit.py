"""How well a deformed template fits the true surface: the loss terms that Pixel2Mesh and TMNet share."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sketchzoo import losses
from sketchzoo.losses.meshes import area_vectors, masked_mean
from sketchzoo.losses.neighbours import gather
from sketchzoo.zoo.batch import Batch
from sketchzoo.zoo.templates import Template


class Fit(NamedTuple):
    """Each is [b]."""

    to_truth: jax.Array  # the mean squared distance from the mesh to the true points
    from_truth: jax.Array  # and from those to the mesh
    edge: jax.Array
    normal: jax.Array

    @property
    def chamfer(self) -> jax.Array:
        return self.to_truth + self.from_truth


def measure_fit(
    vertices: jax.Array,
    template: Template,
    batch: Batch,
    samples: int,
    kept: jax.Array | np.ndarray | None = None,
) -> Fit:
    """Vertices [b, v, 3], and which faces [b, f] are left, against the batch's `points` and `normals`.

    Distances are measured at `samples` or more points on the faces, or at the vertices if that is zero.
    """
    kept = np.ones((1, len(template.faces)), bool) if kept is None else kept
    points, mask = vertices, (kept[:, template.neighbour_faces[..., 0]] & template.is_neighbour).any(-1)
    weights = jnp.broadcast_to(mask, vertices.shape[:2]).astype(jnp.float32)
    if samples:
        # The vertices stay in the cloud, without weight, so that the same search finds their normals.
        on_faces, areas = sample_faces(vertices, template, samples, batch["key"])
        on_kept = jnp.tile(kept, on_faces.shape[1] // kept.shape[1])
        points, mask = jnp.hstack([points, on_faces]), jnp.hstack([mask, on_kept])
        weights = jnp.hstack([jnp.zeros_like(weights), areas * on_kept])
    forward, backward = losses.nearest_both_ways(points, batch["points"], mask)
    normals = gather(batch["normals"], forward.indices[:, : len(template.vertices)])
    kept_edges = kept[:, template.edge_faces].any(-1)
    return Fit(
        masked_mean(forward.squared_distances, weights),
        backward.mean(backward.squared_distances),
        losses.edge_loss(vertices, template.edges, kept_edges),
        losses.normal_loss(vertices, normals, template.edges, kept_edges),
    )


def sample_faces(
    vertices: jax.Array, template: Template, count: int, keys: jax.Array
) -> tuple[jax.Array, jax.Array]:
    """[b, v, 3] and keys [b] -> n ≥ count random points [b, n, 3], and their faces' areas [b, n].

    Point i lies on face i mod f. Weighting by area matches sampling by area, with less noise and no search.
    """
    rounds = math.ceil(count / len(template.faces))
    # One place for each round serves all the faces, since random numbers are slow on a CPU.
    u, v = jax.vmap(lambda key: jax.random.uniform(key, (2, rounds, 1, 1)), out_axes=1)(keys)
    low, high = jnp.minimum(u, v), jnp.maximum(u, v)  # two cuts of [0, 1] are uniform on a triangle
    a, b, c = (vertices[:, None, corner] for corner in template.faces.T)
    points = low * a + (high - low) * b + (1 - high) * c
    # With a gradient, the mesh would crumple wherever it fits well, to gain weight there.
    areas = jnp.linalg.norm(area_vectors(jax.lax.stop_gradient(vertices), template.faces), axis=-1)
    return points.reshape(len(vertices), -1, 3), jnp.tile(areas, rounds)
