"""Which points a mesh encloses, when it may be open, doubled, flipped or cut through itself.

Winding numbers cancel on faces doubled back to back, and ray parity fails on overlapping parts.
Whether a ray can escape depends on neither.
"""

import numpy as np
import trimesh

from sketchzoo.geometry.orientation import unit_box
from sketchzoo.geometry.rays import RayCaster

SHELL_THICKNESS = 0.005  # on each side of the surface, in longest sides; it gives open sheets a volume
_RAY_COUNT = 32
_ESCAPES_WHEN_OUTSIDE = 3  # fewer than this have only found a crack


def _spiral(count: int) -> np.ndarray:
    index = np.arange(count) + 0.5
    height, angle = 1 - 2 * index / count, np.pi * (1 + 5**0.5) * index
    radius = np.sqrt(1 - height**2)
    return np.stack([radius * np.cos(angle), height, radius * np.sin(angle)], axis=1)


_DIRECTIONS = _spiral(_RAY_COUNT)[np.arange(_RAY_COUNT) * 13 % _RAY_COUNT].astype(np.float32)


def is_inside(mesh: trimesh.Trimesh, points: np.ndarray) -> np.ndarray:
    """[n, 3] -> bool [n]: whether each point is enclosed by the mesh, or lies in a thin shell around it."""
    centre, side = unit_box(np.asarray(mesh.vertices))
    caster = RayCaster((mesh.vertices - centre) / side, mesh.faces)
    points = ((points - centre) / side).astype(np.float32)
    escapes = np.zeros(len(points), int)
    for direction in _DIRECTIONS:
        undecided = np.flatnonzero(escapes < _ESCAPES_WHEN_OUTSIDE)
        escapes[undecided] += ~caster.is_blocked(points[undecided], direction)
    inside = escapes < _ESCAPES_WHEN_OUTSIDE
    for direction in np.vstack([np.eye(3), -np.eye(3)]):
        inside[~inside] = caster.is_blocked(points[~inside], direction, SHELL_THICKNESS)
    return inside
