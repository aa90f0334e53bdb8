"""Networks that treat every point alike, with batch norm over all the points of a batch."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from sketchzoo.zoo.layers import batch_norm


class _Layers(nn.Module):
    widths: tuple[int, ...]
    outputs: int
    dtype: Any
    axis_name: str | None

    def linear(self, x: jax.Array, width: int, name: str) -> jax.Array:
        """It has no bias, which the batch norm after it would remove."""
        return nn.Dense(width, use_bias=False, dtype=x.dtype, name=name)(x).astype(self.dtype)

    def norm(self, x: jax.Array, train: bool, name: str) -> jax.Array:
        return batch_norm(train=train, dtype=self.dtype, axis_name=self.axis_name, name=name)(x)


class PointDecoder(_Layers):
    """An MLP on a point's position beside the shape's embedding."""

    gain: float = 1e-3  # of the last layer's first variance

    @nn.compact
    def __call__(self, points: jax.Array, embedding: jax.Array, train: bool) -> jax.Array:
        """[b, n, 3] and [b, d] -> float32 [b, n, outputs]"""
        # The embedding's part of the first layer is the same for all points, and is computed once.
        x = self.linear(points, self.widths[0], "position")
        x = (x + self.linear(embedding, self.widths[0], "embedding")[:, None]).reshape(-1, self.widths[0])
        x = nn.relu(self.norm(x, train, "norm0"))
        for index, width in enumerate(self.widths[1:], 1):
            x = nn.relu(self.norm(self.linear(x, width, f"hidden{index}"), train, f"norm{index}"))
        init = nn.initializers.variance_scaling(self.gain, "fan_in", "normal")
        return nn.Dense(self.outputs, kernel_init=init, name="output")(x).reshape(*points.shape[:2], -1)


class PointNet(_Layers):
    @nn.compact
    def __call__(self, points: jax.Array, train: bool) -> jax.Array:
        """[b, n, 3] -> a float32 embedding [b, outputs]"""
        x = points
        for index, width in enumerate(self.widths):
            x = self.linear(nn.relu(x) if index else x, width, f"hidden{index}")
            x = self.norm(x, train, f"norm{index}")
        x = self.norm(self.linear(x.max(axis=1), self.outputs, "output"), train, "output_norm")
        return nn.relu(x).astype(jnp.float32)
