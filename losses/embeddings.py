"""The regression loss, which orders sketches' embeddings as Chamfer orders their shapes."""

import functools

import chex
import jax
import jax.numpy as jnp
from jax import Array

from sketchzoo.losses.chamfer_distance import chamfer

SIGMA_SHARE = 0.997 / 3  # σ over a shape's largest Chamfer distance to any other
RELEASED_SIGMA = 0.11 * SIGMA_SHARE
_TINY = 1e-12
_LEAST_COSINE_SUM = 1e-2


@functools.partial(jax.jit, static_argnames="form")
def regression(embeddings: Array, distances: Array, sigma: Array | float, *, form: str = "paper") -> Array:
    """[n, d], Chamfer distances [n, n], and σ as [n] or one number -> [n], whose mean is the loss.

    Each example turns its distances to the others, and its embedding's cosines with theirs, into two
    distributions, and gives their L1 distance. Another view of its shape is one of those others.

    `paper` is equations 2 to 4: exp(−distance² / 2σ²) against cosine², summed over the others.
    `released` is the authors' code: exp(−distance / 2σ) against the cosine, averaged over them.

    >>> float(regression(jnp.ones((3, 2)), 1 - jnp.eye(3), 1.0).mean())
    0.0
    """
    chex.assert_rank(embeddings, 2)
    chex.assert_shape(distances, (len(embeddings),) * 2)
    if form not in ("paper", "released"):
        raise ValueError(f"form: must be paper or released, not {form!r}")
    others = ~jnp.eye(len(embeddings), dtype=bool)
    vectors = embeddings.astype(jnp.float32)
    vectors *= jax.lax.rsqrt((vectors**2).sum(-1, keepdims=True) + _TINY)
    cosines = jnp.matmul(vectors, vectors.T, precision="highest") * others
    spread = jnp.maximum(jnp.broadcast_to(sigma, len(embeddings)), _TINY)[:, None]

    if form == "paper":
        target = jax.nn.softmax(-((distances / spread) ** 2) / 2, where=others)
        weights = (cosines**2 + _TINY) * others
        return jnp.abs(weights / jnp.maximum(weights.sum(-1, keepdims=True), _TINY) - target).sum(-1)
    target = jax.nn.softmax(-distances / (2 * spread), where=others)
    total = cosines.sum(-1, keepdims=True)  # cosines of both signs can cancel
    total = jnp.where(jnp.abs(total) < _LEAST_COSINE_SUM, _LEAST_COSINE_SUM, total)
    return jnp.abs(cosines / total - target).sum(-1) / max(len(embeddings) - 1, 1)


@jax.jit
def pairwise_chamfer(clouds: Array) -> Array:
    """[n, m, 3] -> [n, n], without gradient. Each pair is measured once."""
    chex.assert_shape(clouds, (None, None, 3))
    clouds, (first, second) = jax.lax.stop_gradient(clouds), jnp.triu_indices(len(clouds), 1)
    upper = jnp.zeros((len(clouds),) * 2).at[first, second].set(chamfer(clouds[first], clouds[second]))
    return upper + upper.T
