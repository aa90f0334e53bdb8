"""Nearest-neighbour upsampling and a 4×4 convolution, without ever making the upsampled picture."""

import jax
import jax.numpy as jnp
import numpy as np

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
    parts = _convolution(x, merged)
    return parts.reshape(batch, height, width, 2, -1).swapaxes(2, 3).reshape(batch, 2 * height, 2 * width, -1)


def _padded_convolution(x: jax.Array, kernel: jax.Array) -> jax.Array:
    layout = ("NHWC", "HWIO", "NHWC")
    return jax.lax.conv_general_dilated(x, kernel, (1, 1), [(1, 1)] * 2, dimension_numbers=layout)


def _gradients(inputs: tuple[jax.Array, jax.Array], cotangent: jax.Array) -> tuple[jax.Array, jax.Array]:
    """JAX's own use other layouts, which inside a loop XLA runs ten times slower on a CPU."""
    x, kernel = inputs
    of_x = _padded_convolution(cotangent, kernel[::-1, ::-1].swapaxes(2, 3))
    of_kernel = _padded_convolution(x.swapaxes(0, 3), jnp.moveaxis(cotangent, 0, 2))
    return of_x, jnp.moveaxis(of_kernel, 0, 2)


_convolution = jax.custom_vjp(_padded_convolution)
_convolution.defvjp(lambda x, kernel: (_padded_convolution(x, kernel), (x, kernel)), _gradients)
