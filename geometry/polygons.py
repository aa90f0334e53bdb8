"""Filling polygons with triangles. A fan, as most readers use, covers too much of a concave one."""

import mapbox_earcut
import numpy as np

from sketchzoo.geometry.limits import check_counts

MAX_CONCAVE_CORNERS = 20_000  # ear clipping takes quadratic time or worse
_FLATNESS = 0.25  # the most that a flat polygon's corners leave its plane, as a share of its width


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """[n], [n] -> [sum(lengths)]: the ranges from each start, end to end.

    >>> runs(np.array([10, 20]), np.array([2, 3])).tolist()
    [10, 11, 20, 21, 22]
    """
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)


def weld(vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[v, 3] -> a vertex at each distinct position, [p], and each vertex's position, [v]."""
    rows = np.ascontiguousarray(vertices + 0.0)  # adding turns −0 into 0, so that bytes can be compared
    _, first, positions = np.unique(
        rows.view(f"V{3 * rows.itemsize}")[:, 0], return_index=True, return_inverse=True
    )
    return first, positions


def triangle_count(sizes: np.ndarray) -> int:
    """How many triangles fill polygons with `sizes` [p] corners."""
    return int(np.maximum(sizes - 2, 0).sum())


def triangulate(vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """int [f, 3] triangles, wound like their polygons. Points and lines give none.

    `corners` [sum(sizes)] holds the polygons' indices into `vertices` [v, 3], end to end.
    """
    check_counts(faces=triangle_count(sizes))
    if not ((corners >= 0) & (corners < len(vertices)) & (corners == np.floor(corners))).all():
        raise ValueError(f"a face refers to a vertex that is not among its {len(vertices):,}")
    corners = corners.astype(np.int64)
    if (sizes == 3).all():
        return corners.reshape(-1, 3)

    starts = (np.cumsum(sizes) - sizes)[sizes >= 3]
    sizes = sizes[sizes >= 3]
    if not len(sizes):
        return np.empty((0, 3), np.int64)
    polygon = np.repeat(np.arange(len(sizes)), sizes - 2)
    second = runs(starts + 1, sizes - 2)
    fans = corners[np.stack([starts[polygon], second, second + 1], axis=1)]

    # A fan is right unless one of its triangles is folded back against the polygon's normal.
    firsts = np.cumsum(sizes - 2) - (sizes - 2)
    spokes = vertices[fans[:, 1:]] - vertices[fans[:, :1]]
    crosses = np.cross(spokes[:, 0], spokes[:, 1])
    normals = np.add.reduceat(crosses, firsts)
    is_folded = np.minimum.reduceat(np.einsum("fc,fc->f", crosses, normals[polygon]), firsts) < 0
    # A polygon far from flat has no one right filling, and keeps the fan that other programs show.
    heights = np.maximum.reduceat(
        np.abs(np.einsum("fsc,fc->fs", spokes, normals[polygon])).max(axis=1), firsts
    )
    widths = np.maximum.reduceat(np.abs(spokes).max(axis=(1, 2)), firsts)
    concave = np.flatnonzero(is_folded & (heights < _FLATNESS * widths * np.linalg.norm(normals, axis=1)))
    clipped = [_clip_ears(vertices, corners[starts[p] : starts[p] + sizes[p]], normals[p]) for p in concave]
    return np.concatenate([fans[~np.isin(polygon, concave)], *clipped])


def _clip_ears(vertices: np.ndarray, ring: np.ndarray, normal: np.ndarray) -> np.ndarray:
    if len(ring) > MAX_CONCAVE_CORNERS:
        raise ValueError(f"a concave face has more than the limit of {MAX_CONCAVE_CORNERS:,} corners")
    # Seen down the normal's largest axis, with the other two so ordered that the ring turns anticlockwise.
    axis = int(np.abs(normal).argmax())
    plane = [(axis + 1) % 3, (axis + 2) % 3][:: 1 if normal[axis] > 0 else -1]
    flat = np.ascontiguousarray((vertices[ring] - vertices[ring[0]])[:, plane])
    return ring[mapbox_earcut.triangulate_float64(flat, np.array([len(ring)], np.uint32))].reshape(-1, 3)
