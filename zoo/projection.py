"""From 3D points to the features under them in a framed picture. Views are as in `zoo.batch`."""

import jax
import jax.numpy as jnp
import numpy as np

_CORNERS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)], np.int32)
_NEAREST_DEPTH = 0.1  # in camera distances; it keeps a stray point from passing behind the eye


def camera_axes(view: jax.Array) -> jax.Array:
    """[..., 5] -> [..., 3, 3]: right, up and toward the eye, as in `geometry.Camera.axes`."""
    azimuth, elevation = jnp.radians(view[..., 0]), jnp.radians(view[..., 1])
    right = jnp.stack([jnp.cos(azimuth), jnp.zeros_like(azimuth), -jnp.sin(azimuth)], axis=-1)
    level = jnp.cos(elevation)
    eye = jnp.stack([level * jnp.sin(azimuth), jnp.sin(elevation), level * jnp.cos(azimuth)], axis=-1)
    return jnp.stack([right, jnp.cross(eye, right), eye], axis=-2)


def project(points: jax.Array, view: jax.Array, distance: float) -> jax.Array:
    """[..., 3] and [..., 5], which broadcast -> [..., 2]: x and y in widths of the framed picture.

    The view fixes the scale at the shape's centre, so `distance` only sets the strength of the perspective.
    """
    local = (points[..., None, :] * camera_axes(view)).sum(-1)
    depth = jnp.maximum(1 - local[..., 2:] / distance, _NEAREST_DEPTH)
    return view[..., 3:] + view[..., 2:3] * local[..., :2] * jnp.array([1, -1]) / depth


def look_up(maps: jax.Array, places: jax.Array) -> jax.Array:
    """[b, s, s, c] at [n, b, 2], in picture widths -> [n, b, c], bilinear. The border extends outward."""
    count, side, _, channels = maps.shape
    cells = jnp.clip(places * side - 0.5, 0, side - 1)
    fractions = (cells - jnp.floor(cells))[:, :, None]
    weights = jnp.where(_CORNERS, fractions, 1 - fractions).astype(maps.dtype)
    corners = jnp.minimum(cells.astype(jnp.int32)[:, :, None] + _CORNERS, side - 1)
    rows = (jnp.arange(count)[:, None] * side + corners[..., 1]) * side + corners[..., 0]
    return jnp.einsum("nbk,nbkc->nbc", weights[..., 0] * weights[..., 1], maps.reshape(-1, channels)[rows])
