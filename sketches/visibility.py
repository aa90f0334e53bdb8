"""Hidden-line removal: the stretches of a mesh's edges that an eye can see."""

import numpy as np

from sketchzoo.geometry.rays import RayCaster
from sketchzoo.sketches.ragged import enumerate_groups

_PIECE_LENGTH = 3.0  # pixels; a gap shorter than this would fill with ink anyway
_MOST_PIECES = 1024  # for an edge that runs far out of the picture
_BISECTIONS = 3
# In longest sides. A ray aims just off its edge and stops just short, to clear the edge's own faces.
_CLEARANCE = 2e-5
_DEPTH_TOLERANCE = 1e-3


def visible_segments(
    rays: RayCaster, eye: np.ndarray, edges: np.ndarray, outward: np.ndarray, pixel_lengths: np.ndarray
) -> np.ndarray:
    """[s, 2, 3]: the unhidden stretches of `edges` [e, 2, 3], whose own ends they keep exactly.

    `outward` [e, 3] leads from each edge into open space, and `pixel_lengths` is [e].
    """
    eye = eye.astype(np.float32)
    to_start, along = edges[:, 0] + _CLEARANCE * outward - eye, edges[:, 1] - edges[:, 0]
    reach = 1 - _DEPTH_TOLERANCE / float(np.linalg.norm(eye))

    def is_visible(edge: np.ndarray, fraction: np.ndarray) -> np.ndarray:
        directions = along.take(edge, axis=0)
        directions *= fraction[:, None]
        directions += to_start.take(edge, axis=0)
        return ~rays.is_blocked(eye, directions, reach)

    pieces = np.minimum(pixel_lengths / _PIECE_LENGTH, _MOST_PIECES).astype(int) + 1
    edge, rank = enumerate_groups(pieces)
    steps = (1 / pieces).astype(np.float32)
    middles = (rank.astype(np.float32) + 0.5) * steps[edge]
    visible = is_visible(edge, middles)

    # Between two pieces of one edge that disagree, find where the line goes out of sight.
    changes = np.flatnonzero((visible[1:] != visible[:-1]) & (rank[1:] > 0))
    changing, was_visible = edge[changes], visible[changes]
    step = steps[changing] / 2
    cuts = middles[changes] + step
    for _ in range(_BISECTIONS):
        step /= 2
        cuts += np.where(is_visible(changing, cuts) == was_visible, step, -step)

    # The cuts part each edge into stretches that are visible and hidden by turns.
    opens = rank == 0
    opens[changes + 1] = True
    firsts = np.flatnonzero(opens)
    after_cut = np.flatnonzero(rank[firsts])
    bounds = np.tile(np.array([0, 1], np.float32), (len(firsts), 1))
    bounds[after_cut, 0] = bounds[after_cut - 1, 1] = cuts
    shown = visible[firsts]
    ends, bounds = edges[edge[firsts[shown]]], bounds[shown, :, None]
    return (1 - bounds) * ends[:, :1] + bounds * ends[:, 1:]
