"""Points on a mesh's surface, with normals that do not trust its winding."""

import numpy as np
import trimesh

from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.occupancy import RAY_DIRECTIONS
from sketchzoo.geometry.orientation import unit_box
from sketchzoo.geometry.rays import RayCaster

# Faces nearer than this, in longest sides, are one surface. Text formats round to about 1e-6.
_CLEARANCE = 2e-5
_DECISIVE_LEAD = 3  # in escaping rays
_SKEW = np.array([0.531, 0.719, 0.449], np.float32)  # a direction that no modeller aligns a face with


def sample_surface(
    mesh: trimesh.Trimesh, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Points and unit normals, float32 [count, 3] each, uniform by area and in random order.

    Faces that lie on each other count once, however each is triangulated. A normal points to the side from
    which more rays escape, and follows the winding only where neither side is more open.
    """
    corners = np.asarray(mesh.vertices)[mesh.faces]
    centre, side = unit_box(corners) if len(corners) else (np.zeros(3), 0.0)
    if not 0 < side < np.inf:
        raise InputError("the mesh has no surface to sample")
    corners = (corners - centre) / side
    spans = corners[:, 1:] - corners[:, :1]
    normals = np.cross(spans[:, 0], spans[:, 1])
    areas = np.linalg.norm(normals, axis=1)
    if not areas.any():
        raise InputError("the mesh has no surface to sample")
    normals = (normals / np.where(areas, areas, 1)[:, None]).astype(np.float32)
    caster = RayCaster((mesh.vertices - centre) / side, mesh.faces)

    points, faces = np.empty((0, 3), np.float32), np.empty(0, int)
    tried = 0
    while len(faces) < count:
        batch = min(count, int(1.1 * (count - len(faces)) * (tried + 1) / (len(faces) + 1))) + 64
        tried += batch
        drawn = rng.choice(len(areas), batch, p=areas / areas.sum())
        weights = rng.random((batch, 2))
        weights = np.where(weights.sum(axis=1, keepdims=True) > 1, 1 - weights, weights)
        spots = (corners[drawn, 0] + np.einsum("ne,nec->nc", weights, spans[drawn])).astype(np.float32)
        kept = _is_uppermost(caster, spots, normals[drawn], drawn)
        points, faces = np.concatenate([points, spots[kept]]), np.concatenate([faces, drawn[kept]])
    points, faces = points[:count], faces[:count]

    lead = _openness_lead(caster, points, normals[faces])
    # A point deep in a crevice sees no sky on either side, so the rest of its face decides for it.
    lead = np.where(lead, lead, np.bincount(faces, lead)[faces])
    outward = np.where(lead[:, None] < 0, -normals[faces], normals[faces])
    return (points * np.float64(side) + centre).astype(np.float32), outward


def _is_uppermost(
    caster: RayCaster, points: np.ndarray, normals: np.ndarray, faces: np.ndarray
) -> np.ndarray:
    """bool [n]: of all the faces through a point, a ray meets one first, and only that one keeps it."""
    upward = normals * np.where(normals @ _SKEW < 0, np.float32(-1), np.float32(1))[:, None]
    met = caster.first_face(points + _CLEARANCE * upward, -upward)
    return (met == faces) | (met < 0)


def _openness_lead(caster: RayCaster, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """int [n]: the rays that escape from the front of each point, less those that escape from its back."""
    lead = np.zeros(len(points), int)
    undecided = np.arange(len(points))
    for direction in RAY_DIRECTIONS[: len(RAY_DIRECTIONS) // 2]:
        facing = np.where(normals @ direction < 0, np.float32(-1), np.float32(1))
        lift = normals * (_CLEARANCE * facing)[:, None]
        along, against = (
            caster.is_blocked(points + lift, direction),
            caster.is_blocked(points - lift, -direction),
        )
        lead[undecided] += (against.astype(int) - along) * facing.astype(int)
        going_on = np.flatnonzero(np.abs(lead[undecided]) < _DECISIVE_LEAD)
        undecided, points, normals = undecided[going_on], points.take(going_on, 0), normals.take(going_on, 0)
        if not len(undecided):
            break
    return lead
