"""The canonical frame: Y up, front +Z, bounding box centred, longest side 1."""

import numpy as np
import trimesh

from sketchzoo.geometry.errors import InputError

_AXES = {
    sign + letter: direction * np.eye(3)[index]
    for index, letter in enumerate("xyz")
    for sign, direction in {"": 1, "+": 1, "-": -1, "−": -1}.items()
}


def canonical_rotation(up: str, front: str) -> np.ndarray:
    """[3, 3]: the rotation that takes the axis `up` to +Y and `front` to +Z. It never mirrors."""
    y, z = _axis("up", up), _axis("front", front)
    if y @ z:
        raise InputError(f"up ({up}) and front ({front}) are parallel: they must be different axes")
    return np.stack([np.cross(y, z), y, z])


def _axis(role: str, spelling: str) -> np.ndarray:
    axis = _AXES.get(spelling.strip().lower())
    if axis is None:
        raise InputError(f"{role} axis {spelling!r} is not one of +x, -x, +y, -y, +z, -z")
    return axis


def unit_box(points: np.ndarray) -> tuple[np.ndarray, float]:
    """The centre [3] and the longest side of the bounding box of `points` [..., 3]."""
    coordinates = np.ascontiguousarray(points.reshape(-1, 3).T)
    low, high = coordinates.min(axis=1), coordinates.max(axis=1)
    return low / 2 + high / 2, float((high - low).max())


def normalize(mesh: trimesh.Trimesh, up: str = "+y", front: str = "+z") -> trimesh.Trimesh:
    """A copy in the canonical frame. `up` and `front` say which way `mesh` points now.

    >>> normalize(trimesh.creation.box((1, 2, 4)), up="z", front="-y").extents.tolist()
    [0.25, 1.0, 0.5]
    """
    rotation = canonical_rotation(up, front)
    vertices, faces = np.asarray(mesh.vertices), np.array(mesh.faces)
    if not len(faces):
        raise InputError("the mesh has no faces")
    centre, side = unit_box(vertices[faces])
    if not 0 < side < np.inf:
        raise InputError("the mesh has no finite size")
    return trimesh.Trimesh((vertices - centre) / side @ rotation.T, faces, process=False)
