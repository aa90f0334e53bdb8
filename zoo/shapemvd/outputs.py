"""What the decoders' logits mean, and how far they are from the true maps."""

import jax
import jax.numpy as jnp
import optax

from sketchzoo.geometry.view_maps import DEPTH, MASK


def as_maps(logits: jax.Array) -> jax.Array:
    """[..., 5, size, size] -> the same: a tanh, with the mask moved from [−1, 1] to a probability."""
    geometry, mask = jnp.split(jnp.tanh(logits), [MASK], axis=-3)
    return jnp.concatenate([geometry, (mask + 1) / 2], axis=-3)


def map_errors(logits: jax.Array, truth: jax.Array) -> dict[str, jax.Array]:
    """[b, 5, size, size] each -> [b] each: means over all pixels. The background's geometry is free."""
    truth = truth.astype(jnp.float32)
    # The gradient of a split is one concatenation. That of slices is a sum of padded copies.
    normal, depth, mask = jnp.split(logits, [DEPTH, MASK], axis=1)
    true_normal, true_depth, true_mask = jnp.split(truth, [DEPTH, MASK], axis=1)
    errors = {
        "depth": true_mask * jnp.abs(jnp.tanh(depth) - true_depth),
        "normal": true_mask * jnp.square(jnp.tanh(normal) - true_normal),
        "mask": optax.sigmoid_binary_cross_entropy(2 * mask, true_mask),  # the log odds of `as_maps`
    }
    return {name: error.sum(axis=1).mean(axis=(1, 2)) for name, error in errors.items()}
