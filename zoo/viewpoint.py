"""A helper network that estimates the view of a framed sketch, for models that need a camera."""

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from sketchzoo.zoo.batch import Batch, Needs
from sketchzoo.zoo.projection import camera_axes
from sketchzoo.zoo.resnet import ResNetModel

# Of elevation, scale and the two offsets. They bring the regressed values to about unit size.
_TYPICAL = (10.0, 0.8, 0.5, 0.5)
_SPREAD = (10.0, 0.1, 0.03, 0.03)
_PEAK_HALF_WIDTH = 45  # degrees


class Viewpoint(ResNetModel):
    """Azimuth is classified, since a front and a back can look alike and their mean is neither."""

    azimuth_bins: int = 24

    def setup(self) -> None:
        super().setup()
        self.azimuth_head = nn.Dense(self.azimuth_bins)
        self.regression_head = nn.Dense(len(_TYPICAL))

    @nn.nowrap
    def needs(self) -> Needs:
        return Needs(self.sketch_size, view=True)

    @nn.nowrap
    def provides(self) -> tuple[str, ...]:
        return ("view",)

    def __call__(self, batch: Batch, train: bool = False) -> dict[str, jax.Array]:
        """`embedding` [b, d], `view` [b, views, 5] and `azimuth_logits` [b, views, bins]."""
        count, views, *picture = batch["sketch"].shape
        embeddings = self.encoder(batch["sketch"].reshape(-1, 1, *picture), train).reshape(count, views, -1)
        logits = self.azimuth_head(embeddings)
        rest = jnp.array(_TYPICAL) + jnp.array(_SPREAD) * self.regression_head(embeddings)
        view = jnp.concatenate([peak_azimuth(logits)[..., None], rest], axis=-1)
        return {"embedding": embeddings.mean(axis=1), "view": view, "azimuth_logits": logits}

    def loss(self, batch: Batch, *, train: bool, stage: str, group: str) -> dict[str, jax.Array]:
        """`error` is the angle in degrees between the estimated direction to the eye and the true one."""
        prediction, truth = self(batch, train), batch["view"]
        view, step = prediction["view"], 360 / self.azimuth_bins
        # Shared between the two nearest bins, so that their mean is the true azimuth.
        targets = nn.relu(1 - jnp.abs(_turn(step * jnp.arange(self.azimuth_bins) - truth[..., :1])) / step)
        misses = jnp.abs(view - truth)
        eye, true_eye = camera_axes(view)[..., 2, :], camera_axes(truth)[..., 2, :]
        values = {
            "loss": optax.softmax_cross_entropy(prediction["azimuth_logits"], targets)
            + (misses[..., 1:] / jnp.array(_SPREAD)).mean(-1),
            "error": jnp.degrees(jnp.arccos(jnp.clip((eye * true_eye).sum(-1), -1, 1))),
            "azimuth_error": jnp.abs(_turn(view[..., 0] - truth[..., 0])),
            "elevation_error": misses[..., 1],
            "scale_error": misses[..., 2],
            "offset_error": misses[..., 3:].mean(-1),
        }
        return {name: value.mean(axis=1) for name, value in values.items()}


def peak_azimuth(logits: jax.Array) -> jax.Array:
    """[..., bins] -> [...] in degrees: the mean azimuth around the likeliest bin, ignoring other peaks."""
    step = 360 / logits.shape[-1]
    peak = step * logits.argmax(-1)
    turns = _turn(step * jnp.arange(logits.shape[-1]) - peak[..., None])
    return (peak + (nn.softmax(logits, where=jnp.abs(turns) <= _PEAK_HALF_WIDTH) * turns).sum(-1)) % 360


def _turn(degrees: jax.Array) -> jax.Array:
    """The same angle, from −180 up to 180."""
    return (degrees + 180) % 360 - 180
