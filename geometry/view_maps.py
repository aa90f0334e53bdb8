"""A shape as depth, normal and mask maps, seen orthographically from the corners of an icosahedron.

Maps are [12, 5, size, size], with x to the right and y down. The channels are the normal (right, up, toward
the eye), the depth (toward the eye, in units of `HALF_WIDTH`) and the mask. The background is all zeros.
"""

import itertools
import math

import numpy as np
import trimesh

from sketchzoo.geometry.cameras import Camera
from sketchzoo.geometry.rays import RayCaster

MAP_VIEWS, MAP_CHANNELS = 12, 5
NORMAL, DEPTH, MASK = slice(0, 3), 3, 4
HALF_WIDTH = 0.7  # the unit cube reaches 0.689 along every axis of every view


def _icosahedron_axes() -> np.ndarray:
    pairs = itertools.product((1, -1), np.array([1, -1]) * (1 + math.sqrt(5)) / 2)
    corners = trimesh.util.unitize([np.roll([0, *pair], turn) for pair in pairs for turn in range(3)])
    angles = np.degrees([np.arctan2(corners[:, 0], corners[:, 2]), np.arcsin(corners[:, 1])])
    return np.stack([Camera(azimuth, elevation, 1).axes for azimuth, elevation in angles.T])


VIEW_AXES = _icosahedron_axes()  # [12, 3, 3]: each view's right, up, and toward the eye
_MIRROR_VIEWS = (VIEW_AXES[:, 2] * (-1, 1, 1) @ VIEW_AXES[:, 2].T).argmax(axis=1)


def pixel_centres(size: int) -> np.ndarray:
    """[size, size, 2]: how far right of and above the view's centre each pixel lies."""
    steps = ((np.arange(size) + 0.5) * 2 / size - 1) * HALF_WIDTH
    return np.stack(np.meshgrid(steps, -steps), axis=-1)


def render_maps(mesh: trimesh.Trimesh, size: int) -> np.ndarray:
    """float32 [12, 5, size, size] for a mesh in the canonical frame. Normals face the eye, however wound."""
    vertices, faces = np.asarray(mesh.vertices), np.asarray(mesh.faces)
    caster, corners = RayCaster(vertices, faces), vertices[faces]
    face_normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    face_normals /= np.maximum(np.linalg.norm(face_normals, axis=1, keepdims=True), 1e-30)
    centres = pixel_centres(size).reshape(-1, 2)
    maps = np.zeros((MAP_VIEWS, MAP_CHANNELS, size * size), np.float32)
    for view, axes in zip(maps, VIEW_AXES, strict=True):
        hits = caster.first_face(centres @ axes[:2] + axes[2], -axes[2])
        pixels = np.flatnonzero(hits >= 0)
        normals, corner = face_normals[hits[pixels]] @ axes.T, corners[hits[pixels], 0] @ axes.T
        normals *= np.where(normals[:, 2:] < 0, -1, 1)
        view[NORMAL, pixels], view[MASK, pixels] = normals.T, 1
        view[DEPTH, pixels] = (plane_depth(corner, normals, centres[pixels]) / HALF_WIDTH).clip(-1, 1)
    return maps.reshape(MAP_VIEWS, MAP_CHANNELS, size, size)


def plane_depth(points: np.ndarray, normals: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """[n]: the depth at `positions` [n, 2] of the planes through `points` [n, 3], all in a view's axes."""
    rise = np.einsum("nc,nc->n", points[:, :2] - positions, normals[:, :2])
    return points[:, 2] + rise / np.maximum(normals[:, 2], 1e-9)


def mirrored_maps(maps: np.ndarray) -> np.ndarray:
    """The maps of the same shape with X negated."""
    flipped = maps[_MIRROR_VIEWS, ..., ::-1]
    flipped[:, 0] = -flipped[:, 0]
    return flipped
