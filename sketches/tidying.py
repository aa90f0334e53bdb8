"""Removes the points and strokes that add nothing to a drawing."""

import numpy as np

from sketchzoo.sketches.ragged import enumerate_groups, first_largest, group_starts
from sketchzoo.sketches.strokes import PICTURE_SIZE, Strokes, as_complex, as_pairs, steps_along

_TOLERANCE = 0.3  # pixels
_GRID_SIDE = PICTURE_SIZE + 2
_BLOCK = (0, 1, _GRID_SIDE, _GRID_SIDE + 1)  # the 2×2 cells around a point


def simplify(points: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drops the points that barely bend their chain: Douglas–Peucker, on every chain at once.

    Points are complex [n], chain after chain, and lengths [c] count the points in each.
    """
    heads = group_starts(lengths)
    first, last = heads, heads + lengths - 1
    kept = np.zeros(len(points), bool)
    kept[first] = kept[last] = True
    while (wide := last - first > 1).any():
        first, last = first[wide], last[wide]
        sizes = last - first - 1
        span, rank = enumerate_groups(sizes)
        inner = first[span] + 1 + rank
        origins = points[first]
        arms, chords = points[inner] - origins[span], (points[last] - origins)[span]
        along = (arms * chords.conj()).real / np.maximum(chords.real**2 + chords.imag**2, 1e-12)
        distances = np.abs(arms - along.clip(0, 1) * chords)
        farthest = first_largest(distances, sizes)
        bent = distances[farthest] > _TOLERANCE
        pivots = inner[farthest[bent]]
        kept[pivots] = True
        first, last = np.append(first[bent], pivots), np.append(pivots, last[bent])
    return points[kept], np.add.reduceat(kept, heads, dtype=int)


def drop_covered(strokes: Strokes) -> Strokes:
    """Drops the strokes that lie all along within about a pixel of longer ones.

    They add next to no ink to a naive sketch, but come out as blots once stylizing moves them.
    """
    count = len(strokes.lengths)
    if not count:
        return strokes
    points = as_complex(strokes.points)
    steps = steps_along(points, strokes.lengths)
    pieces = np.minimum(np.abs(steps), 2 * PICTURE_SIZE).astype(int) + 1
    source, rank = enumerate_groups(pieces)
    samples = as_pairs(points[source] + rank.astype(np.float32) * (steps / pieces)[source])
    sizes = np.add.reduceat(pieces, group_starts(strokes.lengths))
    own_cells, block_corners = _cells(samples + 0.5), _cells(samples)

    def longest_near(priorities: np.ndarray) -> np.ndarray:
        """[s] -> [s]: the highest priority within reach, at the place on each stroke where it is least."""
        grid = np.zeros(_GRID_SIDE**2, np.int32)
        np.maximum.at(grid, own_cells, np.repeat(priorities, sizes))
        nearby = np.maximum.reduce([grid[step:][block_corners] for step in _BLOCK])
        return np.minimum.reduceat(nearby, group_starts(sizes))

    priorities = np.empty(count, np.int32)
    priorities[np.argsort(sizes, kind="stable")] = np.arange(1, count + 1)
    # Only a stroke that is sure to stay may cover another, or a field of fine slats would vanish.
    stays = longest_near(priorities) <= priorities
    kept = longest_near(priorities * stays) <= priorities
    return Strokes(
        strokes.points[np.repeat(kept, strokes.lengths)], strokes.lengths[kept], strokes.widths[kept]
    )


def _cells(points: np.ndarray) -> np.ndarray:
    """[n, 2] -> [n] flat indices into the grid."""
    columns, rows = points.clip(0, PICTURE_SIZE).astype(int).T
    return rows * _GRID_SIDE + columns
