"""Masked point clouds: checking them, and measuring lengths safely at any scale."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import chex
import jax.numpy as jnp
from jax import Array, lax


class Cloud(NamedTuple):
    points: Array  # [..., n, 3]
    mask: Array  # [..., n], false for padding

    @property
    def finite(self) -> Array:
        """[..., n]: the points that are neither padding, NaN nor infinite."""
        x, y, z = jnp.unstack(jnp.isfinite(self.points), axis=-1)
        return self.mask & x & y & z

    @property
    def sound(self) -> Array:
        """[...]: whether there is a point, and all are finite."""
        return self.mask.any(-1) & (self.finite == self.mask).all(-1)

    def stand_ins(self, indices: Array) -> Array:
        """[k] -> [k], for one cloud: the index of padding becomes that of the point that stood in for it."""
        return jnp.where(self.mask[indices], indices, self.finite.argmax()).astype(jnp.int32)

    def searchable(self) -> Array:
        """[n, 3], for one cloud: the points without gradient, each replaced by its finite stand-in."""
        stand_in = jnp.nan_to_num(self.points[self.finite.argmax()], posinf=0, neginf=0)
        return lax.stop_gradient(jnp.where(self.finite[:, None], self.points, stand_in))


def as_clouds(a: Array, b: Array, a_mask: Array | None, b_mask: Array | None) -> tuple[Cloud, Cloud]:
    """Checks the shapes, broadcasts the batch axes and widens the points to at least float32."""
    for points, mask in ((a, a_mask), (b, b_mask)):
        chex.assert_shape(points, (..., None, 3), custom_message="A cloud is [..., n, 3].")
        chex.assert_axis_dimension_gt(points, -2, 0, custom_message="A cloud needs a point.")
        if mask is not None:
            chex.assert_shape(mask, (..., points.shape[-2]), custom_message="A mask has one entry a point.")
    batch = jnp.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    dtype = jnp.result_type(a, b, jnp.float32)

    def cloud(points: Array, mask: Array | None) -> Cloud:
        shape = (*batch, points.shape[-2])
        valid = jnp.broadcast_to(True if mask is None else mask.astype(bool), shape)
        return Cloud(jnp.broadcast_to(points.astype(dtype), (*shape, 3)), valid)

    return cloud(a, a_mask), cloud(b, b_mask)


def to_unit_scale(a: Array, b: Array) -> tuple[Array, Array, Array]:
    """[n, 3], [m, 3] -> both as float32 within ±2, where squares stay in range, and the unit divided out.

    The unit is a power of two, so float32 points keep every digit.
    """
    unit = _power_of_two_below(jnp.maximum(jnp.abs(a).max(), jnp.abs(b).max()))
    return (a / unit).astype(jnp.float32), (b / unit).astype(jnp.float32), unit


def sum_of_squares(components: Iterable[Array]) -> Array:
    """x² + y² + z² elementwise: no matrix product, which an accelerator would round to fewer digits."""
    x, y, z = components
    return x * x + y * y + z * z


def length(vectors: Array) -> Array:
    """[..., 3] -> [...]. It neither overflows nor underflows, and its gradient at zero is zero, not NaN."""
    components = jnp.unstack(vectors, axis=-1)
    unit = _power_of_two_below(functools.reduce(jnp.maximum, map(jnp.abs, components)))
    squared = sum_of_squares(component / unit for component in components)
    return jnp.where(squared == 0, 0, unit * jnp.sqrt(jnp.where(squared == 0, 1, squared)))


def _power_of_two_below(magnitude: Array) -> Array:
    bounded = jnp.clip(lax.stop_gradient(magnitude), 2.0**-126, 2.0**126).astype(jnp.float32)
    return lax.bitcast_convert_type(lax.bitcast_convert_type(bounded, jnp.int32) & 0x7F800000, jnp.float32)
