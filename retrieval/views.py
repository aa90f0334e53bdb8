"""The 48 line drawings of a mesh that a sketch is compared with: two for each way it can stand on an axis."""

import functools
import itertools

import numpy as np
import trimesh

from sketchzoo.geometry.cameras import Camera, TurnedCamera
from sketchzoo.sketches.raster import rasterize
from sketchzoo.sketches.rendering import render_views

_SIGNED = (
    np.eye(3)[list(order)] * signs
    for order in itertools.permutations(range(3))
    for signs in itertools.product((1, -1), repeat=3)
)
TURNS = np.array([turn for turn in _SIGNED if np.linalg.det(turn) > 0])  # [24, 3, 3], the identity first
VIEW_COUNT = 2 * len(TURNS)  # from the front after each turn, and then from a corner after each
NAMED_VIEWS = {"front": (0, 0), "side": (90, 0), "top": (0, 90)}  # azimuth and elevation
CORNER = (35, 20)
_ORTHOGRAPHIC_ZOOM, _CORNER_ZOOM = 40, 1.5
_FITTING_DISTANCE = 1.2  # in diagonals


def view_camera(
    mesh: trimesh.Trimesh, turn: np.ndarray, angles: tuple[float, float], is_flat: bool
) -> Camera:
    zoom = _ORTHOGRAPHIC_ZOOM if is_flat else _CORNER_ZOOM
    return TurnedCamera(*angles, zoom * _FITTING_DISTANCE * float(np.linalg.norm(mesh.extents)), zoom, turn)


@functools.cache
def named_view(name: str) -> np.ndarray:
    """int [24]: after each turn, which of the drawings is the mesh's front, side or top."""
    axes = Camera(*NAMED_VIEWS[name], 1).axes @ TURNS
    return np.abs(axes[:, None] - TURNS).sum(axis=(2, 3)).argmin(axis=1)


def draw_views(mesh: trimesh.Trimesh) -> np.ndarray:
    """uint8 [48, 256, 256], of a mesh in the canonical frame."""
    # Four turns look along each axis, and differ only in how the picture is turned.
    sides = {tuple(turn[2]): turn for turn in TURNS[::-1]}
    cameras = [view_camera(mesh, turn, (0, 0), True) for turn in sides.values()]
    cameras += [view_camera(mesh, turn, CORNER, False) for turn in TURNS]
    pictures = [rasterize(view.strokes.fitted()) for view in render_views(mesh, cameras)]
    drawn = dict(zip(sides, pictures, strict=False))

    def from_front(turn: np.ndarray) -> np.ndarray:
        right, up, _ = sides[tuple(turn[2])] @ turn[0]
        return np.rot90(drawn[tuple(turn[2])], round(np.arctan2(-up, right) / (np.pi / 2)))

    return np.stack([*map(from_front, TURNS), *pictures[len(sides) :]])
