"""Sorting points along a Morton curve, so that points close in the list are close in space."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from sketchzoo.losses.serial import least_of, loop_state, read, write


def morton_order(points: Array) -> Array:
    """[3, n] -> [n]: the permutation that sorts the points along the curve."""
    # Enough cells to give the points of a surface one each, even if outliers widen the grid.
    axis_bits = min(2 * (points.shape[1].bit_length() // 4 + 1), 10)
    offsets = points - points.min(1, keepdims=True)
    side = jnp.maximum(-least_of(-offsets).min(), jnp.finfo(points.dtype).tiny)
    cells = (offsets / side * (2**axis_bits - 1)).astype(jnp.int32)
    for shift, keep in ((16, 0x030000FF), (8, 0x0300F00F), (4, 0x030C30C3), (2, 0x09249249)):
        cells = (cells | cells << shift) & keep  # ends with two zeros between neighbouring bits
    codes = cells[0] | cells[1] << 1 | cells[2] << 2

    # A radix sort of two digits: XLA's own sort would take longer than the search that follows.
    radix = 2 ** (3 * axis_bits // 2)
    order = _counting_sort(jnp.arange(len(codes), dtype=jnp.int32), codes % radix, radix)
    return _counting_sort(order, codes[order] // radix, radix)


def _counting_sort(values: Array, digits: Array, radix: int) -> Array:
    """[n], [n] -> [n]: the values in the order of their digits, ties left as they were."""

    def count(counts: Array, digit: Array) -> tuple[Array, Array]:
        counts = write(counts, digit, read(counts, digit) + 1)
        return counts, read(counts, digit) - 1

    # Loops this small XLA compiles whole by itself, provided that they are not batched.
    @jax.custom_batching.sequential_vmap
    def sort(values: Array, digits: Array) -> Array:
        counts, ranks = lax.scan(count, loop_state(jnp.zeros(radix, int), digits), digits)
        _, starts = lax.scan(
            lambda total, size: (total + size, total), loop_state(jnp.array(0), digits), counts
        )

        def place(i: Array, placed: Array) -> Array:
            return write(placed, read(starts, read(digits, i)) + read(ranks, i), read(values, i))

        return lax.fori_loop(0, len(digits), place, jnp.zeros_like(digits))

    return sort(values, digits)
