"""Turns chains of mesh edges into the strokes that a person would draw.

Points are complex [n], chain after chain, and lengths [c] count the points in each.
"""

import math

import numpy as np

from sketchzoo.sketches.ragged import enumerate_groups, first_largest, group_starts, run_sizes

_TOLERANCE = 0.3  # pixels
_CORNER_TURN = math.radians(50)
_SHORTEST_ARM = 4.0  # pixels; the pen stays down through smaller zigzags


def simplify(points: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drops the points that barely bend their chain: Douglas–Peucker, on every chain at once."""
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


def split_at_corners(points: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lifts the pen at sharp turns. Returns points, lengths [s], and the chain [s] of each stroke."""
    chains, rank = enumerate_groups(lengths)
    before, after = points - np.roll(points, 1), np.roll(points, -1) - points
    corners = (rank > 0) & (rank < lengths[chains] - 1)
    corners &= np.abs(np.angle(after * before.conj())) > _CORNER_TURN
    corners &= np.maximum(np.abs(before), np.abs(after)) > _SHORTEST_ARM
    source, copy = enumerate_groups(1 + corners)  # a corner ends one stroke and begins the next
    opens = (rank[source] == 0) | (copy == 1)
    return points[source], run_sizes(opens), chains[source[opens]]
