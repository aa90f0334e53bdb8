"""Nearest-neighbour upsampling and a 4×4 convolution, without ever making the upsampled picture."""

import jax
import jax.numpy as jnp
import numpy as np

from sketchzoo.zoo.grid_layers import convolve

# [output's parity, tap, input pixel]: which of three neighbouring pixels a tap meets once they are doubled.
_TAPS = np.eye(3, dtype=np.float32)[[[0, 1, 1, 2], [1, 1, 2, 2]]]


def upsampling_convolution(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """[b, h, w, c] and [4, 4, c, d] -> [b, 2h, 2w, d], with `SAME` padding.

    Taps that meet copies of one pixel are added first. That leaves one 3×3 convolution at the low
    resolution, with outputs for each of a pixel's four parts.
    """
    batch, height, width, channels = x.shape
    merged = jnp.einsum("pki,qlj,klcd->ijcpqd", _TAPS, _TAPS, kernel, precision="highest")
    merged = merged.reshape(3, 3, channels, -1).astype(x.dtype)
    parts = convolve(x, merged)
    return parts.reshape(batch, height, width, 2, -1).swapaxes(2, 3).reshape(batch, 2 * height, 2 * width, -1)
