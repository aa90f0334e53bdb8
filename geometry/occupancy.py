"""Which points a mesh encloses, when it may be open, doubled, flipped or cut through itself.

Winding numbers cancel on faces doubled back to back, and ray parity fails on overlapping parts.
Whether a ray can escape depends on neither.
"""

import numpy as np
import trimesh

from sketchzoo.geometry.orientation import unit_box
from sketchzoo.geometry.polygons import weld
from sketchzoo.geometry.rays import RayCaster

SHELL_THICKNESS = 0.005  # on each side of the surface, in longest sides; it gives open sheets a volume
_ESCAPES_WHEN_OUTSIDE = 3  # fewer than this have only found a crack


def _even_directions() -> np.ndarray:
    """float32 [32, 3]: the corners and face centres of an icosahedron. The last 16 oppose the first 16."""
    solid = trimesh.creation.icosahedron()
    directions = trimesh.util.unitize(np.vstack([solid.vertices, solid.vertices[solid.faces].sum(axis=1)]))
    # Tilted a little, so that no ray runs within an axis-aligned face.
    directions = directions @ trimesh.transformations.euler_matrix(0.03, 0.05, 0.07)[:3, :3]
    upper = directions[directions[:, 1] > 0]
    return np.vstack([upper, -upper]).astype(np.float32)


RAY_DIRECTIONS = _even_directions()


def is_inside(mesh: trimesh.Trimesh, points: np.ndarray) -> np.ndarray:
    """[n, 3] -> bool [n]: whether fewer than 3 of 32 rays escape from a point, or it is in the shell.

    Missing triangles are put back first. The shell is probed along the same rays. Over a flat face that
    finds at least 92% of `SHELL_THICKNESS`.
    """
    inside = np.zeros(len(points), bool)
    if not len(mesh.faces):
        return inside
    centre, side = unit_box(np.asarray(mesh.vertices)[mesh.faces])
    if not side > 0:
        return inside
    vertices, points = (np.asarray(mesh.vertices) - centre) / side, (points - centre) / side
    caster = RayCaster(vertices, np.vstack([mesh.faces, _missing_triangles(vertices, mesh.faces)]))

    reach = np.abs(vertices).max(axis=0) + SHELL_THICKNESS
    near = np.flatnonzero((np.abs(points) <= reach).all(axis=1))
    inside[near] = _is_enclosed(caster, points[near].astype(np.float32))
    exposed = near[~inside[near]]
    inside[exposed] = _is_in_shell(caster, points[exposed].astype(np.float32))
    return inside


def _missing_triangles(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """[h, 3]: the holes with three edges. On a coarse mesh, one lets out enough rays to drain a solid."""
    first, welded = weld(vertices)
    count = len(first)
    low, middle, high = np.sort(welded[faces], axis=1).T
    edges, opposite = (
        np.concatenate([low * count + middle, low * count + high, middle * count + high]),
        np.concatenate([high, middle, low]),
    )
    # An edge is a border if all its faces are copies of one.
    order = np.argsort(edges)
    edges, starts = np.unique(edges[order], return_index=True)
    borders = edges[
        np.minimum.reduceat(opposite[order], starts) == np.maximum.reduceat(opposite[order], starts)
    ]
    # Sorted, the two borders that leave a hole's lowest corner are neighbours.
    corner, end = np.divmod(borders, count)
    closes = (corner[:-1] == corner[1:]) & np.isin(end[:-1] * count + end[1:], borders)
    return first[np.stack([corner[:-1], end[:-1], end[1:]], axis=1)[closes]]


def _is_enclosed(caster: RayCaster, points: np.ndarray) -> np.ndarray:
    escapes = np.zeros(len(points), np.int8)
    for direction in RAY_DIRECTIONS:
        undecided = np.flatnonzero(escapes < _ESCAPES_WHEN_OUTSIDE)
        escapes[undecided] += ~caster.is_blocked(points.take(undecided, 0), direction)
    return escapes < _ESCAPES_WHEN_OUTSIDE


def _is_in_shell(caster: RayCaster, points: np.ndarray) -> np.ndarray:
    touching = np.zeros(len(points), bool)
    # One segment through the point serves for two opposite rays.
    for direction in RAY_DIRECTIONS[: len(RAY_DIRECTIONS) // 2]:
        undecided = np.flatnonzero(~touching)
        starts = points.take(undecided, 0) - SHELL_THICKNESS * direction
        touching[undecided] = caster.is_blocked(starts, direction, 2 * SHELL_THICKNESS)
    return touching
