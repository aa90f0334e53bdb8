"""Sorting points along a Morton curve, so that points close in the list are close in space."""

import jax
import jax.numpy as jnp
from jax import Array, lax

from sketchzoo.losses.serial import least_of, loop_state, read, write

SMALL_CLOUD = 4096


def morton_order(points: Array) -> Array:
    """[3, n] -> [n]: the permutation that sorts the points along the curve."""
    # A large cloud gets a fine grid, which outliers can widen and still leave few points in a cell.
    passes, axis_bits = (1, 4) if points.shape[1] <= SMALL_CLOUD else (2, 10)
    offsets = points - points.min(1, keepdims=True)
    side = jnp.maximum(-least_of(-offsets).min(), jnp.finfo(points.dtype).tiny)
    cells = (offsets / side * (2**axis_bits - 1)).astype(jnp.int32)
    for shift, keep in ((16, 0x030000FF), (8, 0x0300F00F), (4, 0x030C30C3), (2, 0x09249249)):
        cells = (cells | cells << shift) & keep  # ends with two zeros between neighbouring bits
    codes = cells[0] | cells[1] << 1 | cells[2] << 2

    # A radix sort: XLA's own sort would take as long as the search that follows.
    digit_bits = 3 * axis_bits // passes
    radix = 2**digit_bits
    order = _counting_sort(jnp.arange(len(codes), dtype=jnp.int32), codes & (radix - 1), radix)
    return order if passes == 1 else _counting_sort(order, codes[order] >> digit_bits, radix)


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
