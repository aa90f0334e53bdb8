"""From twelve views' maps, which may disagree, to one oriented point cloud (Lun et al. 2017)."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

from sketchzoo.geometry.depth_optimization import optimize_depth
from sketchzoo.geometry.depth_views import DepthView, Overlap, Samples
from sketchzoo.geometry.view_maps import DEPTH, HALF_WIDTH, MASK, NORMAL, VIEW_AXES

_NEIGHBOURING_VIEWS = np.argsort(-VIEW_AXES[:, 2] @ VIEW_AXES[:, 2].T)[:, 1:6]
_ALIGNMENT_STEPS = 3
_ALIGNMENT_DAMPING = 0.05  # keeps a view from sliding along a flat or round surface
_OUTLIER_NEIGHBOUR, _OUTLIER_RATIO = 10, 2


def fuse_maps(
    maps: np.ndarray, mask_threshold: float = 0.5, mask_tolerance: int = 3
) -> tuple[np.ndarray, np.ndarray]:
    """[12, 5, size, size] -> points and unit normals, float32 [n, 3] each. There may be none.

    The mask channel is a probability. A point may miss other views' masks by `mask_tolerance` pixels.
    """
    views = [_view(*pair, mask_threshold) for pair in zip(maps.astype(float), VIEW_AXES, strict=True)]
    views = _aligned(_pruned(views, mask_tolerance))
    views = [optimize_depth(*pair) for pair in zip(views, _overlaps(views), strict=True)]
    views = _aligned(_pruned(views, mask_tolerance))
    points, normals, _ = _joined([view.samples() for view in views])
    kept = _has_company(points)
    return points[kept].astype(np.float32), normals[kept].astype(np.float32)


def _view(maps: np.ndarray, axes: np.ndarray, threshold: float) -> DepthView:
    lengths = np.linalg.norm(maps[NORMAL], axis=0)
    kept = (maps[MASK] > threshold) & (lengths > 0) & np.isfinite(maps).all(axis=0)
    normals = np.moveaxis(maps[NORMAL] / np.where(kept, lengths, 1), 0, -1).copy()
    return DepthView(axes, np.zeros(3), HALF_WIDTH * maps[DEPTH], normals, maps[MASK], kept)


def _joined(parts: Sequence[Samples]) -> Samples:
    return Samples(*map(np.concatenate, zip(*parts, strict=True)))


def _overlaps(views: Sequence[DepthView]) -> list[Overlap]:
    samples = [view.samples() for view in views]
    return [view.overlap(_joined(samples[:i] + samples[i + 1 :])) for i, view in enumerate(views)]


def _pruned(views: Sequence[DepthView], tolerance: int) -> list[DepthView]:
    """Without the pixels whose points lie outside the masks of most of the five neighbouring views."""
    masks = [ndimage.maximum_filter(view.kept, 2 * tolerance + 1).ravel() for view in views]
    pruned = []
    for view, neighbours in zip(views, _NEIGHBOURING_VIEWS, strict=True):
        points, kept = view.samples().points, view.kept.copy()
        votes = [masks[other][views[other].project(points)[1]] for other in neighbours]
        kept[view.kept] = np.mean(votes, axis=0) > 0.5
        pruned.append(dataclasses.replace(view, kept=kept))
    return pruned


def _aligned(views: list[DepthView]) -> list[DepthView]:
    for _ in range(_ALIGNMENT_STEPS):
        views = [_moved_toward(*pair) for pair in zip(views, _overlaps(views), strict=True)]
    return views


def _moved_toward(view: DepthView, overlap: Overlap) -> DepthView:
    """One step of point-to-plane ICP."""
    points, normals = view.local_points()[overlap.pixels], overlap.normals
    gaps = (overlap.depth - points[:, 2]) * normals[:, 2]
    jacobian = np.hstack([np.cross(points, normals), normals])
    damping = _ALIGNMENT_DAMPING * (len(gaps) + 1) * np.eye(6)
    turn, shift = np.linalg.solve(jacobian.T @ jacobian + damping, jacobian.T @ gaps).reshape(2, 3)
    axes = Rotation.from_rotvec(turn).as_matrix().T @ view.axes
    return dataclasses.replace(view, axes=axes, origin=view.origin + shift @ view.axes)


def _has_company(points: np.ndarray) -> np.ndarray:
    """bool [n]: whether a point's tenth neighbour is within twice the usual distance."""
    if len(points) <= _OUTLIER_NEIGHBOUR:
        return np.zeros(len(points), bool)
    distances = cKDTree(points).query(points, [_OUTLIER_NEIGHBOUR + 1])[0][:, 0]
    return distances <= _OUTLIER_RATIO * np.median(distances)
