"""The learned descriptor for retrieval. One part says what kind of thing is drawn, and one its form."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from jax.scipy.ndimage import map_coordinates

from sketchzoo.zoo.batch import Batch, Needs
from sketchzoo.zoo.resnet import ResNetModel

_KIND_SHARPNESS, _FORM_SHARPNESS = 12.0, 10.0  # on cosines, before the softmax
_SMOOTHING = 0.1
_WARP_KNOTS = 4


class Descriptor(ResNetModel):
    """A training example is two drawings of one thing, and the category of that thing."""

    kind_size: int = 32
    form_size: int = 48
    kind_share: float = 0.65  # of the dot product of two descriptors
    categories: int = 128  # the most that the training data may have
    warp: float = 0.06  # how far training drawings are bent, in picture widths

    def setup(self) -> None:
        super().setup()
        self.head = nn.Dense(self.kind_size + self.form_size)
        self.prototypes = nn.Embed(self.categories, self.kind_size)

    @nn.nowrap
    def needs(self) -> Needs:
        return Needs(self.sketch_size, views=2, categories=self.categories)

    @nn.nowrap
    def provides(self) -> tuple[str, ...]:
        return ("descriptor",)

    def __call__(self, batch: Batch) -> dict[str, jax.Array]:
        """`embedding` [b, d], and `descriptor` [b, form_size + categories].

        A dot product of two mixes their forms' cosine with the chance that they are of one category.
        """
        embedding, logits, form = self._describe(batch["sketch"], False)
        parts = [form * (1 - self.kind_share) ** 0.5, nn.softmax(logits) * self.kind_share**0.5]
        return {"embedding": embedding, "descriptor": jnp.hstack(parts)}

    def loss(self, batch: Batch, *, train: bool, stage: str, group: str) -> dict[str, jax.Array]:
        """Each drawing must find its category's prototype, and its partner among the global batch's."""
        pairs = jax.vmap(self._warped)(batch["sketch"], batch["key"]) if train else batch["sketch"]
        _, logits, form = self._describe(pairs.reshape(-1, 1, *pairs.shape[2:]), train)
        targets = optax.smooth_labels(nn.one_hot(batch["category"].repeat(2), self.categories), _SMOOTHING)
        naming = optax.softmax_cross_entropy(logits, targets).reshape(-1, 2).mean(axis=1)

        first, second = form[::2], form[1::2]
        closeness = (first * second).sum(-1)
        if not train:  # a validation score must not depend on the rest of its batch
            return {"loss": naming + 1 - closeness, "naming": naming}

        def rivalry(own: jax.Array, others: jax.Array) -> jax.Array:
            others = jax.lax.all_gather(others, self.axis_name, tiled=True) if self.axis_name else others
            return nn.logsumexp(_FORM_SHARPNESS * own @ others.T, axis=-1)

        pairing = (rivalry(first, second) + rivalry(second, first)) / 2 - _FORM_SHARPNESS * closeness
        return {"loss": naming + pairing, "naming": naming, "pairing": pairing}

    def _describe(self, sketch: jax.Array, train: bool) -> tuple[jax.Array, jax.Array, jax.Array]:
        embedding = self.encoder(sketch, train)
        kind, form = jnp.split(self.head(nn.relu(embedding)), [self.kind_size], axis=-1)
        return embedding, _KIND_SHARPNESS * _unit(kind) @ _unit(self.prototypes.embedding).T, _unit(form)

    @nn.nowrap
    def _warped(self, pair: jax.Array, key: jax.Array) -> jax.Array:
        """uint8 [2, size, size] -> float32: both perhaps mirrored, and each stretched, sheared and bent."""
        (flip_key, slant_key, bend_key), size = jax.random.split(key, 3), pair.shape[-1]
        pair = jnp.where(jax.random.bernoulli(flip_key), pair[..., ::-1], pair).astype(jnp.float32)
        grid = jnp.mgrid[:size, :size] - (size - 1) / 2
        strengths = self.warp * jnp.array([1, 0.5])  # the second stands for an index's clean drawing
        slants = 1.04 * jnp.eye(2) + 1.5 * strengths[:, None, None] * jax.random.normal(slant_key, (2, 2, 2))
        knots = jax.random.uniform(bend_key, (2, 2, _WARP_KNOTS, _WARP_KNOTS), minval=-size, maxval=size)
        bends = strengths[:, None, None, None] * jax.image.resize(knots, (2, 2, size, size), "cubic")
        places = jnp.einsum("pij,jyx->piyx", slants, grid) + bends + (size - 1) / 2
        return jax.vmap(lambda picture, at: map_coordinates(picture, list(at), 1, cval=255))(pair, places)


def _unit(vectors: jax.Array) -> jax.Array:
    return vectors * jax.lax.rsqrt((vectors**2).sum(-1, keepdims=True) + 1e-12)
