"""Turns a mesh in any pose until its sides follow the axes. Which axis is up stays open."""

import numpy as np
import trimesh
from scipy.spatial.transform import Rotation

from sketchzoo.geometry.orientation import normalize
from sketchzoo.geometry.seeds import random_stream

_ITERATIONS, _MOST_FACES = 20, 20_000
_STARTS = Rotation.from_rotvec(np.pi / 4 * np.eye(4, 3)).as_matrix()  # a roof can lead one start astray
_ALIGNED = np.cos(np.radians(3))


def squared_up(mesh: trimesh.Trimesh) -> trimesh.Trimesh:
    """A mesh in the canonical frame -> itself if its own axes suit it, or else a turned copy."""
    faces, areas = np.arange(len(mesh.faces)), mesh.area_faces / mesh.area
    if len(faces) > _MOST_FACES:
        faces = random_stream("faces").choice(faces, _MOST_FACES, p=areas)
        areas = np.full(_MOST_FACES, 1 / _MOST_FACES)
    corners, normals = mesh.triangles[faces], trimesh.util.unitize(mesh.triangles_cross[faces])

    def squareness(axes: np.ndarray) -> float:
        """1 if every face looks along an axis, and 0.6 for a sphere."""
        return float(areas @ np.square(np.square(normals @ axes)).sum(axis=1))

    def squarest_near(axes: np.ndarray) -> np.ndarray:
        for _ in range(_ITERATIONS):
            along = normals @ axes
            left, _, right = np.linalg.svd(normals.T @ (areas[:, None] * along * along * along) + 1e-6 * axes)
            axes = left @ right
        return axes

    principal = _principal_axes(corners, areas)
    squarest = max(map(squarest_near, [np.eye(3), *(principal @ _STARTS)]), key=squareness)
    own, best = squareness(np.eye(3)), squareness(squarest)
    # An animal has no square sides, but one that was saved upright has its mirror plane on an axis.
    is_upright = best < 0.85 and np.abs(principal).max() > _ALIGNED
    if is_upright or own > max(0.99 * best, 0.7):
        return mesh
    axes = squarest if best > 1.08 * squareness(principal) else principal
    return normalize(trimesh.Trimesh(mesh.vertices @ axes * np.linalg.det(axes), mesh.faces, process=False))


def _principal_axes(corners: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """[3, 3], as columns: those of the surface, however it is cut into triangles."""
    centred = corners - areas @ corners.mean(axis=1)
    points = np.concatenate([centred, centred.sum(axis=1, keepdims=True)], axis=1)
    return np.linalg.eigh((points * areas[:, None, None]).reshape(-1, 3).T @ points.reshape(-1, 3))[1]
