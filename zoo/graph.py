"""Graph convolution over a template's vertices.

Features are [v, b, c]. With the vertex first, fetching a neighbour copies one long row.
"""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from sketchzoo.zoo.templates import Template


@functools.cache
def _scaled_laplacian(template: Template) -> tuple[np.float32, np.ndarray]:
    """The entries of S: its diagonal, which is constant, and float32 [v, k] for `template.neighbours`."""
    roots = np.sqrt(template.is_neighbour.sum(axis=1))
    adjacency = template.is_neighbour / (roots[:, None] * roots[template.neighbours])
    rows = np.indices(adjacency.shape)[0]
    matrix = scipy.sparse.csr_array((adjacency.ravel(), (rows.ravel(), template.neighbours.ravel())))
    start = np.cos(np.arange(len(roots)))  # ARPACK's own is random
    largest = 1 - scipy.sparse.linalg.eigsh(matrix, 1, which="SA", v0=start)[0][0]
    return np.float32(2 / largest - 1), (-2 / largest * adjacency).astype(np.float32)


def _propagate(template: Template, x: jax.Array) -> jax.Array:
    """[v, b, c] -> S x, where S = 2 L / λmax − I and L is the symmetric normalised Laplacian."""
    diagonal, weights = _scaled_laplacian(template)
    # The barriers keep this one pass. Fused with the layers around it, each gather is written to memory.
    rows = jax.lax.optimization_barrier(x.reshape(len(x), -1))
    total = diagonal * rows
    for neighbour, weight in zip(template.neighbours.T, weights.T, strict=True):
        total += weight[:, None] * rows[neighbour]
    return jax.lax.optimization_barrier(total.astype(x.dtype)).reshape(x.shape)


# S is symmetric, so the gradient is the same gather. Autodiff would scatter, which is far slower.
propagate = jax.custom_vjp(_propagate, nondiff_argnums=(0,))
propagate.defvjp(
    lambda template, x: (_propagate(template, x), None),
    lambda template, _, gradient: (_propagate(template, gradient),),
)


def unpool(template: Template, x: jax.Array) -> jax.Array:
    """[v, ...] -> [v + e, ...], for `template.subdivided`: a new vertex gets the mean of its edge's ends."""
    return jnp.concatenate([x, (x[template.edges[:, 0]] + x[template.edges[:, 1]]) / 2])


class GraphConvolution(nn.Module):
    """X W₀ + S X W₁ + b"""

    features: int
    template: Template
    dtype: Any
    unpools: bool = False  # takes the template's vertices, and gives those of its subdivision
    gain: float = 1.0  # of the first weights' variance; 1 suits a ReLU, since the two terms add up

    @nn.compact
    def __call__(self, *parts: jax.Array) -> jax.Array:
        """[v, b, c] each -> [v, b, features]. X is the parts side by side, each in its own precision."""
        init = nn.initializers.variance_scaling(self.gain / len(parts), "fan_in", "normal")

        def linear(name: str) -> jax.Array:
            dense = functools.partial(nn.Dense, self.features, use_bias=False, kernel_init=init)
            terms = [dense(dtype=x.dtype, name=f"{name}{i}")(x) for i, x in enumerate(parts)]
            total = functools.reduce(jnp.add, terms).astype(self.dtype)
            # Unpooling commutes with the weights, which then see a quarter of the vertices.
            return unpool(self.template, total) if self.unpools else total

        bias = self.param("bias", nn.initializers.zeros, (self.features,)).astype(self.dtype)
        mesh = self.template.subdivided if self.unpools else self.template
        return linear("own") + propagate(mesh, linear("neighbours")) + bias
