"""One view's maps as a patch of surface, and where other views' points fall on it."""

import dataclasses
from typing import NamedTuple

import numpy as np

from sketchzoo.geometry.view_maps import HALF_WIDTH, pixel_centres, plane_depth

SAME_SURFACE = 0.05  # depths further apart than this belong to different surfaces
_LEAST_FACING = 0.2  # a more grazing plane's depth is mostly noise
_LEAST_AGREEMENT = 0.5  # between two normals of one surface


class Samples(NamedTuple):
    points: np.ndarray  # [n, 3]
    normals: np.ndarray  # [n, 3]
    confidence: np.ndarray  # [n]


class Overlap(NamedTuple):
    """What other views say about a view's pixels, in that view's axes."""

    pixels: np.ndarray  # [n] flat indices, which may repeat
    depth: np.ndarray  # [n]
    normals: np.ndarray  # [n, 3]
    confidence: np.ndarray  # [n]


@dataclasses.dataclass(frozen=True, eq=False)
class DepthView:
    axes: np.ndarray  # [3, 3]: right, up, and toward the eye
    origin: np.ndarray  # [3]
    depth: np.ndarray  # [size, size], toward the eye, in the shape's units
    normals: np.ndarray  # [size, size, 3], in the view's axes
    confidence: np.ndarray  # [size, size]
    kept: np.ndarray  # bool [size, size]

    @property
    def pixel_size(self) -> float:
        return 2 * HALF_WIDTH / len(self.depth)

    def local_points(self) -> np.ndarray:
        """[size * size, 3]: every pixel's point, in the view's axes."""
        return np.dstack([pixel_centres(len(self.depth)), self.depth]).reshape(-1, 3)

    def samples(self) -> Samples:
        """The kept pixels, in the shape's frame."""
        points = self.local_points()[self.kept.ravel()] @ self.axes + self.origin
        return Samples(points, self.normals[self.kept] @ self.axes, self.confidence[self.kept])

    def project(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[n, 3] -> the points in the view's axes [n, 3], and their nearest pixels' flat indices [n]."""
        local, size = (points - self.origin) @ self.axes.T, len(self.depth)
        columns, rows = (local[:, :2] * (1, -1) / self.pixel_size + size / 2).astype(int).clip(0, size - 1).T
        return local, rows * size + columns

    def overlap(self, others: Samples) -> Overlap:
        """Those samples that lie on the surface that this view sees, moved to its pixels' centres."""
        local, pixels = self.project(others.points)
        normals = others.normals @ self.axes.T
        seen = np.flatnonzero(self.kept.ravel()[pixels] & (normals[:, 2] > _LEAST_FACING))
        pixels, normals = pixels[seen], normals[seen]
        own, own_normals = self.local_points()[pixels], self.normals.reshape(-1, 3)[pixels]
        # The plane halfway between the two normals follows a curve, where a tangent plane would inflate it.
        depth = plane_depth(local[seen], normals + own_normals, own[:, :2])
        agreement = np.einsum("nc,nc->n", normals, own_normals)
        same = (np.abs(depth - own[:, 2]) < SAME_SURFACE) & (agreement > _LEAST_AGREEMENT)
        return Overlap(pixels[same], depth[same], normals[same], others.confidence[seen][same])
