"""The edges of a mesh that can show as lines, whatever its winding, welding or doubled faces.

The faces around an edge cut the space around it into wedges: one for a border, two for an ordinary
edge, more where parts meet. An eye lies in just one, and that wedge decides whether it sees a line.
"""

import dataclasses
import math

import numpy as np

from sketchzoo.geometry.rays import RayCaster
from sketchzoo.sketches.ragged import group_starts, opens_run, run_sizes

CREASE_ANGLE = 134.43  # degrees between two faces, under which their edge is always drawn; Freestyle's
_CREASE_BEND = math.radians(180 - CREASE_ANGLE)
_FLAT_BEND = 1e-4  # radians
_BORDER_SPREAD = 1e-2  # radians
_WELD_BITS = 20  # vertices merge on a grid of 2**20 steps along the longest side
_PROBE_REACH = 5e-4  # in longest sides: about a tenth of a pixel
_PROBE_PLACES = np.array([0.1, 0.37, 0.63, 0.9])  # along a border


@dataclasses.dataclass(frozen=True, eq=False)
class Wedges:
    """One row for each wedge from which an edge can be a silhouette, a crease or a border."""

    edges: np.ndarray  # [w, 2] vertex indices
    planes: np.ndarray  # float32 [2, 4, w]: the two walls, as normals into the wedge and offsets
    bisectors: np.ndarray  # float32 [w, 3]: unit vectors from the edge into the wedge
    convex: np.ndarray  # bool [w]: the wedge is wider than a half turn, so the edge is a ridge
    sharp: np.ndarray  # bool [w]: a crease or a border

    def seen_from(self, eye: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[3] -> two bool [w]: the silhouettes and borders, and the creases. Either may be hidden."""
        heights = np.append(eye, 1).astype(np.float32) @ self.planes
        first, second = heights[0] > 0, heights[1] >= 0  # a tie parts them, so an edge-on sheet shows
        return self.convex & (first ^ second), self.sharp & first & second


@dataclasses.dataclass(frozen=True, eq=False)
class Surface:
    """What drawing needs to know about a mesh from any viewpoint."""

    vertices: np.ndarray  # float32 [v, 3]
    rays: RayCaster
    wedges: Wedges
    seams: np.ndarray  # [k, 2]: borders beyond which another face carries on, as at a T-junction


def analyze_surface(vertices: np.ndarray, faces: np.ndarray) -> Surface:
    """[v, 3] vertices in the canonical frame, and [f, 3] faces."""
    vertices, faces = _weld(vertices, faces)
    faces, normals = _distinct_faces(vertices, faces)
    rays = RayCaster(vertices, faces)

    # A face's sorted corners give its three sides with the lower vertex first.
    edges = faces[:, [0, 1, 1, 2, 0, 2]].reshape(-1, 2)
    axes = _normalized(vertices[edges[:, 1]] - vertices[edges[:, 0]])
    # A wing is the unit vector that leaves an edge at a right angle, into one of its faces.
    wings = np.cross((normals[:, None] * np.array([[1], [1], [-1]])).reshape(-1, 3), axes)
    keys = edges[:, 0] * len(vertices) + edges[:, 1]
    _, first_sides, edge_of_side = np.unique(keys, return_index=True, return_inverse=True)
    leaders = first_sides[edge_of_side]  # one side stands for each edge

    # A border's faces all lie to one side. It can have two, where a doubled quad is cut both ways.
    diverges = _dot(wings, wings[leaders]) < math.cos(_BORDER_SPREAD)
    borders = first_sides[np.bincount(edge_of_side, diverges) == 0]
    onward_faces = _continuing_faces(rays, vertices[edges[borders]], wings[borders], normals[borders // 3])
    seams, onward_faces = borders[onward_faces >= 0], onward_faces[onward_faces >= 0]
    # A seam borrows a second wing from the face that carries on, and becomes an ordinary edge.
    borrowed = _normalized(np.cross(normals[onward_faces], axes[seams]))
    borrowed *= -np.sign(_dot(borrowed, wings[seams]))[:, None]

    sides = np.append(np.arange(len(edges)), seams)
    wedges = _wedges(vertices, edges[sides], leaders[sides], axes[sides], np.vstack([wings, borrowed]))
    return Surface(vertices.astype(np.float32), rays, wedges, edges[seams])


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)


def _normalized(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.maximum(_dot(vectors, vectors), 1e-60))[:, None]


def _weld(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Merges coincident vertices, and drops those that no face uses."""
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    points = vertices[used]
    cells = np.rint((points - points.min()) * (2**_WELD_BITS / (np.ptp(points) or 1))).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cells.T), (2**_WELD_BITS + 1,) * 3)
    _, kept, merged = np.unique(keys, return_index=True, return_inverse=True)
    return points[kept], merged[np.cumsum(used)[faces] - 1]


def _distinct_faces(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each face with an area, once and with its corners sorted: [f, 3], and unit normals [f, 3]."""
    faces = np.sort(faces, axis=1)
    faces = faces[np.lexsort((faces[:, 2], faces[:, 0] * len(vertices) + faces[:, 1]))]
    faces = faces[np.diff(faces, axis=0, prepend=-1).any(axis=1)]
    a, b, c = vertices[faces.T]
    normals = np.cross(b - a, c - a)
    # A sliver thinner than the welding grid has a normal made of rounding errors.
    solid = _dot(normals, normals) > 4.0**-_WELD_BITS * (_dot(b - a, b - a) + _dot(c - a, c - a))
    return faces[solid], _normalized(normals[solid])


def _continuing_faces(
    rays: RayCaster, borders: np.ndarray, wings: np.ndarray, normals: np.ndarray
) -> np.ndarray:
    """Borders [b, 2, 3] with their faces' wings and normals -> [b]: the face just beyond each, or −1."""
    places = borders[:, :1] + _PROBE_PLACES[:, None] * (borders[:, 1:] - borders[:, :1])
    origins = places + _PROBE_REACH * (normals - wings)[:, None]
    directions = np.repeat(-normals, len(_PROBE_PLACES), axis=0)
    hits = rays.first_face(origins.reshape(-1, 3), directions, 2 * _PROBE_REACH).reshape(places.shape[:2])
    return np.where((hits >= 0).all(axis=1), hits[:, 1], -1)


def _wedges(
    vertices: np.ndarray, edges: np.ndarray, leaders: np.ndarray, axes: np.ndarray, wings: np.ndarray
) -> Wedges:
    """Takes a row for each wing: its edge [n, 2], that edge's first row [n] and its direction [n, 3]."""
    onward = np.cross(axes, wings)  # where a wing heads as it turns about its edge
    angles = np.arctan2(_dot(wings, onward[leaders]), _dot(wings, wings[leaders]))

    # Each wedge opens from one wing to the next around the edge, and the last closes the turn.
    opening = np.argsort(4 * np.pi * leaders + angles, kind="stable")  # by edge, then by angle
    fan_sizes = run_sizes(opens_run(leaders[opening]))
    fan_starts = group_starts(fan_sizes)
    closing = np.roll(opening, -1)
    fan_ends = fan_starts + fan_sizes - 1
    closing[fan_ends] = opening[fan_starts]
    spans = angles[closing] - angles[opening]
    spans[fan_ends] += 2 * np.pi

    bends = spans - np.pi
    shows = (bends > _FLAT_BEND) | ((bends < -_CREASE_BEND) & (spans > _FLAT_BEND))
    opening, closing, spans, bends = opening[shows], closing[shows], spans[shows, None], bends[shows]
    anchors = vertices[edges[opening, 0]]
    walls = [np.vstack([normal.T, -_dot(normal, anchors)]) for normal in (onward[opening], -onward[closing])]
    bisectors = np.cos(spans / 2) * wings[opening] + np.sin(spans / 2) * onward[opening]
    return Wedges(
        edges=edges[opening],
        planes=np.ascontiguousarray(walls, np.float32),
        bisectors=bisectors.astype(np.float32),
        convex=bends > 0,
        sharp=np.abs(bends) > _CREASE_BEND,
    )
