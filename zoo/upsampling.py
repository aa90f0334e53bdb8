"""4×4 convolutions that double a picture, each as one 3×3 convolution at the low resolution."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from sketchzoo.zoo.grid_layers import convolve

# [output's parity, tap, input pixel]: which of three neighbouring pixels a tap meets. Index 3 is none.
_NEAREST_TAPS = np.eye(4, 3, dtype=np.float32)[[[0, 1, 1, 2], [1, 1, 2, 2]]]
_TRANSPOSED_TAPS = np.eye(4, 3, dtype=np.float32)[[[3, 1, 3, 0], [2, 3, 1, 3]]]


class TransposedConv(nn.Module):
    """PyTorch's `ConvTranspose2d(kernel_size=4, stride=2, padding=1)`. XLA's own is very slow on a CPU."""

    features: int
    kernel_init: nn.initializers.Initializer
    use_bias: bool = False
    dtype: Any = jnp.float32

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """[b, h, w, c] -> [b, 2h, 2w, features]"""
        kernel = self.param("kernel", self.kernel_init, (4, 4, x.shape[-1], self.features))
        x = _doubled(x.astype(self.dtype), kernel, _TRANSPOSED_TAPS)
        if self.use_bias:
            x += self.param("bias", nn.initializers.zeros, (self.features,)).astype(self.dtype)
        return x


def upsampling_convolution(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """[b, h, w, c] and [4, 4, c, d] -> [b, 2h, 2w, d]: nearest-neighbour upsampling, then `SAME` padding."""
    return _doubled(x, kernel, _NEAREST_TAPS)


def _doubled(x: jax.Array, kernel: jax.Array, taps: np.ndarray) -> jax.Array:
    """Taps that meet one pixel are added first. The convolution has outputs for a pixel's four parts."""
    batch, height, width, channels = x.shape
    merged = jnp.einsum("pki,qlj,klcd->ijcpqd", taps, taps, kernel, precision="highest")
    merged = merged.reshape(3, 3, channels, -1).astype(x.dtype)
    parts = convolve(x, merged)
    return parts.reshape(batch, height, width, 2, -1).swapaxes(2, 3).reshape(batch, 2 * height, 2 * width, -1)
