"""Convolutions with three taps a side. XLA's own are slow on a CPU, so there they are rewritten.

A grid of voxels is [b, depth, height, width, channels], and its kernel [3, 3, 3, inputs, outputs].
A grid of pixels has no depth, and cannot be unpooled.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import lax

# About as many positions as keep a block's shifted copies in a core's cache.
_VOXELS_IN_BLOCK, _PIXELS_IN_BLOCK = 4096, 1024


class GridConv(nn.Module):
    features: int
    unpools: bool = False  # doubles the grid first
    dtype: Any = jnp.float32
    initial_bias: float | None = 0.0  # None for no bias

    @nn.compact
    def __call__(self, grid: jax.Array) -> jax.Array:
        """[b, d, h, w, c] -> [b, d, h, w, features], or twice that a side."""
        # He's variance, allowing for the seven in eight inputs that unpooling leaves at zero.
        initializer = nn.initializers.variance_scaling(16 if self.unpools else 2, "fan_in", "normal")
        kernel = self.param("kernel", initializer, (3,) * (grid.ndim - 2) + (grid.shape[-1], self.features))
        layer = convolve_unpooled if self.unpools else convolve
        grid = layer(grid.astype(self.dtype), kernel.astype(self.dtype))
        if self.initial_bias is None:
            return grid
        bias = self.param("bias", nn.initializers.constant(self.initial_bias), (self.features,))
        return grid + bias.astype(self.dtype)


def unpool(grid: jax.Array) -> jax.Array:
    """[b, d, h, w, c] -> [b, 2d, 2h, 2w, c]: each voxel in its cell's lowest corner, and zeros elsewhere."""
    for axis in (3, 2, 1):
        grid = _interleave(grid, jnp.zeros_like(grid), axis)
    return grid


@jax.jit
def convolve(grid: jax.Array, kernel: jax.Array) -> jax.Array:
    """[b, ..., inputs] -> [b, ..., outputs], over voxels or pixels, padded with zeros."""
    on_voxels = functools.partial(_block_by_block, _convolve_as_planes)
    on_cpu: Callable = on_voxels if grid.ndim == 5 else _convolve_planes
    return lax.platform_dependent(grid, kernel, cpu=on_cpu, default=_xla_convolve)


@jax.jit
def convolve_unpooled(grid: jax.Array, kernel: jax.Array) -> jax.Array:
    """`convolve(unpool(grid), kernel)`, without multiplying by the zeros."""
    on_cpu = functools.partial(_block_by_block, _spread_taps)
    dilated = functools.partial(_xla_convolve, padding=[(1, 2)] * 3, lhs_dilation=(2, 2, 2))
    return lax.platform_dependent(grid, kernel, cpu=on_cpu, default=dilated)


def _xla_convolve(x: jax.Array, kernel: jax.Array, padding: Any = "SAME", **options: Any) -> jax.Array:
    axes = "DHW"[5 - x.ndim :]
    layout = (f"N{axes}C", f"{axes}IO", f"N{axes}C")
    return lax.conv_general_dilated(x, kernel, (1,) * len(axes), padding, dimension_numbers=layout, **options)


def _block_by_block(layer: Callable, grid: jax.Array, kernel: jax.Array) -> jax.Array:
    """A few examples at a time. The backward pass makes their shifted copies again, and so stores none."""
    on_block = jax.checkpoint(lambda block: layer(block, kernel), prevent_cse=False)
    blocks = lax.map(on_block, _blocks(grid, _VOXELS_IN_BLOCK))
    return blocks.reshape(-1, *blocks.shape[2:])


def _blocks(x: jax.Array, positions: int) -> jax.Array:
    """[b, ..., c] -> [b / n, n, ..., c], for the largest n that keeps a block within `positions`."""
    most = max(positions // math.prod(x.shape[1:-1]), 1)
    return x.reshape(-1, max(n for n in range(1, most + 1) if len(x) % n == 0), *x.shape[1:])


def _convolve_as_planes(grid: jax.Array, kernel: jax.Array) -> jax.Array:
    """Each plane takes its two neighbours as further channels, which makes the convolution a 2D one."""
    planes = _with_neighbours(grid, 1).reshape(-1, *grid.shape[2:4], 3 * grid.shape[4])
    flat_kernel = jnp.moveaxis(kernel, 0, 2).reshape(3, 3, -1, kernel.shape[-1])
    return _convolve_planes(planes, flat_kernel).reshape(*grid.shape[:4], -1)


@jax.custom_vjp
def _convolve_planes(planes: jax.Array, kernel: jax.Array) -> jax.Array:
    """[n, h, w, i] and [3, 3, i, o] -> [n, h, w, o]. XLA's own gradient is slow, above all within a loop."""
    return _xla_convolve(planes, kernel)


def _planes_forward(planes: jax.Array, kernel: jax.Array) -> tuple[jax.Array, tuple[jax.Array, jax.Array]]:
    return _xla_convolve(planes, kernel), (planes, kernel)


def _planes_backward(inputs: tuple[jax.Array, jax.Array], gradient: jax.Array) -> tuple[jax.Array, jax.Array]:
    planes, kernel = inputs

    def add_block(total: jax.Array, block: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, None]:
        rows, columns = _with_neighbours(block[0], 1), _with_neighbours(block[1], 2)
        rows, columns = rows.reshape(-1, rows.shape[-1]), columns.reshape(-1, columns.shape[-1])
        return total + jnp.matmul(rows.T, columns, preferred_element_type=jnp.float32), None

    zeros = jnp.zeros((3 * planes.shape[-1], 3 * gradient.shape[-1]))
    total, _ = lax.scan(
        add_block, zeros, (_blocks(planes, _PIXELS_IN_BLOCK), _blocks(gradient, _PIXELS_IN_BLOCK))
    )
    # Shifting the gradient one way is shifting the planes the other, so the columns come out reversed.
    of_kernel = total.reshape(3, planes.shape[-1], 3, -1).swapaxes(1, 2)[:, ::-1]
    return _xla_convolve(gradient, kernel[::-1, ::-1].swapaxes(2, 3)), of_kernel.astype(kernel.dtype)


_convolve_planes.defvjp(_planes_forward, _planes_backward)


def _spread_taps(grid: jax.Array, kernel: jax.Array) -> jax.Array:
    """One matrix product gives each voxel's 27 contributions, which are then moved to where they land."""
    products = grid.reshape(-1, grid.shape[-1]) @ jnp.moveaxis(kernel, 3, 0).reshape(grid.shape[-1], -1)
    taps = products.reshape(*grid.shape[:4], 3, 3, 3, -1)
    for axis in (1, 2, 3):
        first, middle, last = jnp.unstack(taps, axis=4)
        taps = _interleave(middle, first + _shifted(last, axis, 1), axis)
    return taps


def _with_neighbours(x: jax.Array, axis: int) -> jax.Array:
    """[..., c] -> [..., 3c]: the entry before along `axis`, the entry itself, and the one after."""
    return jnp.concatenate([_shifted(x, axis, -1), x, _shifted(x, axis, 1)], axis=-1)


def _shifted(x: jax.Array, axis: int, offset: int) -> jax.Array:
    """Entry i along `axis` is x's entry i + offset, or zero beyond the ends."""
    padding = [(-offset, offset, 0) if index == axis else (0, 0, 0) for index in range(x.ndim)]
    return lax.pad(x, jnp.zeros((), x.dtype), padding)


def _interleave(even: jax.Array, odd: jax.Array, axis: int) -> jax.Array:
    return jnp.stack([even, odd], axis + 1).reshape(*even.shape[:axis], -1, *even.shape[axis + 1 :])
