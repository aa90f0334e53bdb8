"""ShapeMVD's encoder, its decoder for each view, and its discriminator."""

from collections.abc import Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.ad_checkpoint import checkpoint_name

from sketchzoo.geometry.view_maps import MAP_CHANNELS
from sketchzoo.zoo.layers import batch_norm, drop_out
from sketchzoo.zoo.shapemvd.outputs import map_errors
from sketchzoo.zoo.upsampling import upsampling_convolution

_LEAK = 0.2
_DROPOUT_LAYERS = 2


class _Network(nn.Module):
    widths: tuple[int, ...]
    kernel_init: nn.initializers.Initializer
    dtype: Any
    axis_name: str | None

    def normalize(self, x: jax.Array, layer: int, train: bool) -> jax.Array:
        return batch_norm(train=train, dtype=self.dtype, axis_name=self.axis_name, name=f"norm{layer}")(x)


class Encoder(_Network):
    @nn.compact
    def __call__(self, x: jax.Array, train: bool) -> list[jax.Array]:
        """[b, h, w, c] -> every layer's features, each half the size of the one before."""
        features = []
        for layer, width in enumerate(self.widths):
            x = nn.Conv(width, (4, 4), 2, use_bias=not layer, kernel_init=self.kernel_init, dtype=self.dtype)(
                x
            )
            x = nn.leaky_relu(self.normalize(x, layer, train) if layer else x, _LEAK)
            features.append(x)
        return features


class Decoders(_Network):
    """One for each view. They share no weights, and their variables are stacked on a leading axis."""

    dropout: float
    views: int

    @nn.compact
    def __call__(
        self,
        features: Sequence[jax.Array],
        train: bool,
        keys: jax.Array | None = None,
        truth: jax.Array | None = None,
    ) -> tuple[jax.Array, dict[str, jax.Array]]:
        """float32 logits [views, b, 5, size, size], and their errors [views, b] if there are true maps.

        `keys` [b, views] are for dropout in training, and `truth` is [b, views, 5, size, size].
        """

        def decode(module: Decoders, carry: None, keys: jax.Array | None, truth: jax.Array | None) -> tuple:
            logits = module.one_view(features, keys, train)
            # Scored here, a view's maps are still in the processor's cache.
            return carry, (logits, {} if truth is None else map_errors(logits, truth))

        # Keeping all else for the gradient takes more time than computing it again, and gigabytes.
        policy = jax.checkpoint_policies.save_only_these_names("convolved")
        return nn.scan(
            nn.remat(decode, prevent_cse=False, policy=policy),
            variable_axes={"params": 0, "batch_stats": 0},
            split_rngs={"params": True},
            in_axes=1,
            length=self.views,
        )(self, None, keys, truth)[1]

    def one_view(self, features: Sequence[jax.Array], keys: jax.Array | None, train: bool) -> jax.Array:
        def upsample(x: jax.Array, layer: int, width: int) -> jax.Array:
            kernel = self.param(f"kernel{layer}", self.kernel_init, (4, 4, x.shape[-1], width))
            return checkpoint_name(upsampling_convolution(x, kernel), "convolved")

        x = features[-1]
        for layer, width in enumerate(self.widths):
            x = nn.relu(self.normalize(upsample(x, layer, width), layer, train))
            if train and self.dropout and layer < _DROPOUT_LAYERS:
                x = drop_out(x, keys, layer, self.dropout)
            x = jnp.concatenate([x, features[-2 - layer]], axis=-1)
        x = jnp.moveaxis(upsample(x, len(self.widths), MAP_CHANNELS), -1, 1)
        return x + self.param("bias", nn.initializers.zeros, (MAP_CHANNELS,))[:, None, None]


class Discriminator(_Network):
    @nn.compact
    def __call__(self, pictures: jax.Array, train: bool) -> jax.Array:
        """[views, b, c, size, size] -> float32 [views, b]: the log odds that a view is real."""
        x = jnp.moveaxis(pictures.reshape(-1, *pictures.shape[2:]), 1, -1)
        x = Encoder(self.widths, self.kernel_init, self.dtype, self.axis_name)(x, train)[-1]
        return nn.Dense(1, kernel_init=self.kernel_init)(x.reshape(*pictures.shape[:2], -1))[..., 0]
