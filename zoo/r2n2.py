"""3D-R2N2 (Choy et al. 2016): a grid of recurrent units gathers sketches, and is decoded into voxels."""

import functools
from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import trimesh
from jax.scipy.special import logit

from sketchzoo.geometry.cameras import VIEW_COUNT
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.voxels import voxel_surface
from sketchzoo.metrics import iou
from sketchzoo.zoo.batch import Batch, Needs
from sketchzoo.zoo.branches import MaskFed
from sketchzoo.zoo.contract import Variables
from sketchzoo.zoo.grid_layers import GridConv, convolve, unpool
from sketchzoo.zoo.layers import batch_norm, ink_of

_DOUBLINGS = 3  # from the state's grid to the voxels
_STAGES_WITHOUT_SHORTCUT = (1, 4)
_STAGE_WITH_PROJECTION = 5  # which the original has although the width stays the same
_EMPTY_LOG_ODDS = -2.5  # most voxels are empty, and training starts out knowing it


def padded_max_pool(x: jax.Array) -> jax.Array:
    """[b, h, w, c] -> [b, h // 2 + 1, w // 2 + 1, c]: a 2×2 window at stride 2 with padding 1."""
    batch, height, width, channels = x.shape
    x = jnp.pad(x, ((0, 0), (1, 1 - height % 2), (1, 1 - width % 2), (0, 0)), constant_values=-jnp.inf)
    x = x.reshape(batch, height // 2 + 1, 2, width // 2 + 1, 2, channels)
    return jnp.maximum(*jnp.unstack(jnp.maximum(*jnp.unstack(x, axis=2)), axis=3))


class Encoder(nn.Module):
    """Stages of two convolutions and a pooling, then one dense layer."""

    widths: tuple[int, ...]
    embedding_size: int
    first_stride: int
    normalizes: bool
    dtype: Any
    axis_name: str | None

    @nn.compact
    def __call__(self, x: jax.Array, train: bool) -> jax.Array:
        """[n, size, size, c] -> [n, embedding_size]"""
        conv = functools.partial(nn.Conv, kernel_init=nn.initializers.he_normal(), dtype=self.dtype)

        def layer(x: jax.Array, width: int, name: str, is_stem: bool = False) -> jax.Array:
            if is_stem:
                x = conv(width, (7, 7), self.first_stride, 3, use_bias=not self.normalizes, name=name)(x)
            else:
                x = GridConv(width, dtype=self.dtype, initial_bias=None if self.normalizes else 0, name=name)(
                    x
                )
            if self.normalizes:
                x = batch_norm(train=train, dtype=self.dtype, axis_name=self.axis_name, name=f"{name}_norm")(
                    x
                )
            return nn.leaky_relu(x)

        for stage, width in enumerate(self.widths, 1):
            y = layer(layer(x, width, f"stage{stage}_first", stage == 1), width, f"stage{stage}_second")
            if stage not in _STAGES_WITHOUT_SHORTCUT:
                projects = stage == _STAGE_WITH_PROJECTION or x.shape[-1] != width
                y += conv(width, (1, 1), name=f"stage{stage}_shortcut")(x) if projects else x
            x = padded_max_pool(y)
        dense = nn.Dense(self.embedding_size, dtype=self.dtype, name="projection")
        return nn.leaky_relu(dense(x.reshape(len(x), -1)))


class GridGRU(nn.Module):
    """Each gate of each cell has its own dense map of the embedding, plus a convolution of the state."""

    side: int
    width: int
    dtype: Any

    @nn.compact
    def __call__(self, embeddings: jax.Array, counts: jax.Array) -> jax.Array:
        """[b, views, d] and int [b] -> [b, side, side, side, width]: the state after `counts` views."""

        def zeros(name: str, *shape: int) -> jax.Array:
            return self.param(name, nn.initializers.zeros, shape).astype(self.dtype)

        # From zero, the kernels of a model that never trains on a second view add no noise to one.
        gate_kernel = zeros("gate_kernel", 3, 3, 3, self.width, 2 * self.width)
        candidate_kernel = zeros("candidate_kernel", 3, 3, 3, self.width, self.width)
        dense = nn.Dense(self.side**3 * 3 * self.width, use_bias=False, dtype=self.dtype, name="input")
        inputs = dense(embeddings).reshape(*embeddings.shape[:2], self.side, self.side, self.side, -1)
        first, *others = jnp.unstack(inputs + zeros("bias", 3 * self.width), axis=1)

        update, _, candidate = jnp.split(first, 3, axis=-1)
        state = (1 - nn.sigmoid(update)) * nn.tanh(candidate)  # the zero state needs no convolving
        for seen, view in enumerate(others, 1):
            gates, candidate = jnp.split(view, [2 * self.width], axis=-1)
            update, reset = jnp.split(nn.sigmoid(gates + convolve(state, gate_kernel)), 2, axis=-1)
            candidate = nn.tanh(candidate + convolve(reset * state, candidate_kernel))
            is_read = (seen < counts).reshape(-1, 1, 1, 1, 1)
            state = jnp.where(is_read, update * state + (1 - update) * candidate, state)
        return state


class Decoder(nn.Module):
    """Residual blocks that each double the grid, and a tail that does not."""

    widths: tuple[int, ...]
    tail_width: int
    dtype: Any

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        """[b, n, n, n, c] -> float32 logits [b, 8n, 8n, 8n]"""
        conv = functools.partial(GridConv, dtype=self.dtype)
        for block, width in enumerate(self.widths, 1):
            y = nn.leaky_relu(conv(width, unpools=True, name=f"block{block}_first")(x))
            y = nn.leaky_relu(conv(width, name=f"block{block}_second")(y))
            if x.shape[-1] != width:  # a 1×1×1 convolution, whose bias also reaches the unpooled zeros
                x = nn.Dense(width, use_bias=False, dtype=self.dtype, name=f"block{block}_shortcut")(x)
                y += self.param(f"block{block}_shortcut_bias", nn.initializers.zeros, width).astype(y.dtype)
            x = unpool(x) + y
        if width := self.tail_width:
            x = nn.leaky_relu(conv(width, name="tail_first")(x))
            x = nn.leaky_relu(conv(width, name="tail_second")(x)) + conv(width, name="tail_shortcut")(x)
        output = GridConv(1, len(self.widths) < _DOUBLINGS, initial_bias=_EMPTY_LOG_ODDS, name="output")
        return output(x)[..., 0]


class R2N2(MaskFed):
    """The defaults are the original's residual network with a GRU."""

    sketch_size: int = 127
    views: int = 5  # a training example shows from one to this many sketches
    input_channels: int = 3  # copies of the ink
    first_stride: int = 1
    stage_widths: tuple[int, ...] = (96, 128, 256, 256, 256, 256)
    batch_norm: bool = False  # in the encoder
    embedding_size: int = 1024
    state_width: int = 128
    block_widths: tuple[int, ...] = (128, 128, 64)  # with two, the output layer does the last doubling
    tail_width: int = 32  # zero leaves the tail out
    resolution: int = 32
    threshold: float = 0.4  # the probability at which the surface lies
    peak_share: float = 0.0  # see `voxel_surface`
    weight_penalty: float = 5e-5  # times half the kernels' squared norm, in the loss

    def __post_init__(self) -> None:
        if not 1 <= self.views <= VIEW_COUNT:
            raise InputError(f"model.views: must be from 1 to {VIEW_COUNT}, not {self.views}")
        if self.resolution < 1 or self.resolution % 2**_DOUBLINGS:
            raise InputError(f"model.resolution: must be a positive multiple of 8, not {self.resolution}")
        if len(self.block_widths) not in (_DOUBLINGS - 1, _DOUBLINGS):
            raise InputError(f"model.block_widths: must be two or three widths, not {self.block_widths}")
        if not 0 < self.threshold < 1:
            raise InputError(f"model.threshold: must be between 0 and 1, not {self.threshold}")
        if not 0 <= self.peak_share < 1:
            raise InputError(f"model.peak_share: must be at least 0 and under 1, not {self.peak_share}")
        super().__post_init__()

    def setup(self) -> None:
        self.encoder = Encoder(
            self.stage_widths,
            self.embedding_size,
            1 if self.mask_estimator else self.first_stride,
            self.batch_norm,
            self.dtype,
            self.axis_name,
        )
        self.branches = self.make_branches(3, self.first_stride)
        self.gru = GridGRU(self.resolution // 2**_DOUBLINGS, self.state_width, self.dtype)
        self.decoder = Decoder(self.block_widths, self.tail_width, self.dtype)

    @nn.nowrap
    def needs(self) -> Needs:
        return Needs(
            self.sketch_size, views=self.views, mask=bool(self.mask_estimator), voxels=self.resolution
        )

    def __call__(self, batch: Batch) -> dict[str, jax.Array]:
        """`embedding` [b, d], the mean over the views, and `voxels` [b, n, n, n], as probabilities."""
        embeddings = self._encode(batch, False)
        logits = self.decoder(self.gru(embeddings, jnp.full(len(embeddings), embeddings.shape[1])))
        return {"embedding": embeddings.mean(axis=1, dtype=jnp.float32), "voxels": nn.sigmoid(logits)}

    def loss(self, batch: Batch, *, train: bool, stage: str, group: str) -> dict[str, jax.Array]:
        views = self.views if train else 1  # checkpoints are chosen as they are scored: on one sketch
        counts = jax.vmap(lambda key: jax.random.randint(key, (), 1, views + 1))(batch["key"])
        pictures = {field: batch[field][:, :views] for field in ("sketch", *self.helpers())}
        embeddings = self._encode(pictures, train)
        logits = self.decoder(self.gru(embeddings, counts))
        logits, full = logits.reshape(len(logits), -1), batch["voxels"].reshape(len(logits), -1)
        loss = optax.sigmoid_binary_cross_entropy(logits, full).mean(axis=-1)
        if train and self.weight_penalty:
            kernels = [x for x in jax.tree.leaves(self.variables["params"]) if x.ndim > 1]
            loss += self.weight_penalty / 2 * sum(jnp.sum(kernel**2) for kernel in kernels)
        error = 1 - iou(logits > logit(self.threshold), full)
        return {"loss": loss, "error": error, "embedding": embeddings[:, 0]}

    @nn.nowrap
    def to_shape(self, variables: Variables, prediction: Mapping[str, np.ndarray]) -> trimesh.Trimesh:
        return voxel_surface(prediction["voxels"], self.threshold, self.peak_share)

    def _encode(self, batch: Batch, train: bool) -> jax.Array:
        """[b, views, embedding_size]"""
        if self.mask_estimator:
            images = self.branches(batch, train)
        else:
            images = ink_of(batch["sketch"]).repeat(self.input_channels, axis=-1)
        return self.encoder(images, train).reshape(*batch["sketch"].shape[:2], -1)
