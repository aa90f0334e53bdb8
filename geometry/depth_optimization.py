"""Least squares for one view's depths, against its own maps and those of the views that overlap it."""

import dataclasses

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from sketchzoo.geometry.depth_views import SAME_SURFACE, DepthView, Overlap

_DEPTH_WEIGHT, _SLOPE_WEIGHT = 0.3, 0.7
_OWN_VIEW_WEIGHT = 3


def optimize_depth(view: DepthView, overlap: Overlap) -> DepthView:
    """Each observation of a pixel asks for its depth z, and for `n_z dz/dx + n_x = 0`, likewise in y."""
    kept, count = view.kept, int(view.kept.sum())
    if not count:
        return view
    unknown = np.cumsum(kept).reshape(kept.shape) - 1
    own_depth = view.depth[kept]
    observed = np.concatenate([np.arange(count), unknown.ravel()[overlap.pixels]])
    normals = np.concatenate([view.normals[kept], overlap.normals])
    squared_weights = np.concatenate([_OWN_VIEW_WEIGHT * view.confidence[kept], overlap.confidence]) ** 2

    def pixel_sums(values: np.ndarray | float) -> np.ndarray:
        return np.bincount(observed, squared_weights * values)

    matrix = sparse.diags_array(_DEPTH_WEIGHT**2 * pixel_sums(1.0))
    target = _DEPTH_WEIGHT**2 * pixel_sums(np.concatenate([own_depth, overlap.depth]))
    facing, identity = pixel_sums(normals[:, 2] ** 2), sparse.eye_array(count, format="csr")
    # Pairs of pixels one step to the right, then one step up.
    for axis, (before, after) in enumerate([(np.s_[:, :-1], np.s_[:, 1:]), (np.s_[1:, :], np.s_[:-1, :])]):
        both = kept[before] & kept[after]
        first, second = unknown[before][both], unknown[after][both]
        tilt = pixel_sums(normals[:, 2] * normals[:, axis])
        stiffness = (facing[first] + facing[second]) / 2 + 1e-12
        step = -view.pixel_size * (tilt[first] + tilt[second]) / 2 / stiffness
        # Normals say nothing about the jump from one surface to another behind it.
        stiffness *= _SLOPE_WEIGHT**2 * (np.abs(own_depth[second] - own_depth[first] - step) < SAME_SURFACE)
        difference = identity[second] - identity[first]
        matrix += difference.T @ sparse.diags_array(stiffness) @ difference
        target += difference.T @ (stiffness * step)

    depth = view.depth.copy()
    depth[kept] = cg(matrix, target, x0=own_depth, rtol=1e-5)[0]
    return dataclasses.replace(view, depth=depth)
