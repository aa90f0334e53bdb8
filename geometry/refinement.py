"""Occupancy Networks' optional last step: nudging a mesh toward the level set and its normals."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import optax
import trimesh

_NORMAL_WEIGHT = 0.01
_OPTIMIZER = optax.rmsprop(1e-4, decay=0.99, eps_in_sqrt=False)


def refine_surface(
    mesh: trimesh.Trimesh, logits: jax.tree_util.Partial, threshold: float, steps: int = 30
) -> trimesh.Trimesh:
    """Moves the vertices so that the faces lie at probability `threshold` and face down the gradient.

    `logits` maps points [n, 3] to their log odds [n] of being inside.
    """

    def padded(array: np.ndarray) -> np.ndarray:
        """To a power of two, so that few sizes are ever compiled."""
        return np.pad(array, ((0, (1 << len(array).bit_length()) - len(array)), (0, 0)))

    vertices = _descend(logits, padded(mesh.vertices), padded(mesh.faces), len(mesh.faces), threshold, steps)
    return trimesh.Trimesh(np.asarray(vertices)[: len(mesh.vertices)], mesh.faces, process=False)


def _unit(vectors: jax.Array) -> jax.Array:
    # The floor keeps the gradient finite at faces with no area.
    return vectors / optax.safe_norm(vectors, 1e-10, axis=-1, keepdims=True)


@functools.partial(jax.jit, static_argnames="steps")
def _descend(
    logits: jax.tree_util.Partial,
    vertices: jax.Array,
    faces: jax.Array,
    count: int,
    threshold: float,
    steps: int,
) -> jax.Array:
    def objective(vertices: jax.Array, key: jax.Array) -> jax.Array:
        corners = vertices[faces]
        weights = jax.random.normal(key, faces.shape) ** 2  # once normalised, Dirichlet(0.5)
        points = jnp.sum(corners * (weights / weights.sum(-1, keepdims=True))[..., None], axis=1)
        values, pullback = jax.vjp(logits, points)
        (gradients,) = pullback(jnp.ones_like(values))
        normals = _unit(jnp.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        errors = (jax.nn.sigmoid(values) - threshold) ** 2
        errors += _NORMAL_WEIGHT * jnp.sum((normals + _unit(gradients)) ** 2, axis=-1)
        return jnp.sum(errors, where=jnp.arange(len(faces)) < count) / count

    def step(carry: tuple, key: jax.Array) -> tuple[tuple, None]:
        vertices, state = carry
        updates, state = _OPTIMIZER.update(jax.grad(objective)(vertices, key), state)
        return (vertices + updates, state), None

    keys = jax.random.split(jax.random.key(0), steps)
    return jax.lax.scan(step, (vertices, _OPTIMIZER.init(vertices)), keys)[0][0]
