"""A user's inside and outside points, from the coordinates of their file to a framed picture."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sketchzoo.geometry.errors import InputError
from sketchzoo.sketches.framing import Framing
from sketchzoo.sketches.quickdraw import QUICKDRAW_SUFFIXES, quickdraw_to_pixels
from sketchzoo.sketches.reading import DrawingSource
from sketchzoo.sketches.svg import svg_zoom

Points = Sequence[tuple[float, float]]


def label_map(
    source: DrawingSource, shape: tuple[int, ...], framing: Framing, inside: Points, outside: Points
) -> np.ndarray:
    """int8 [size, size]: +1 at inside points and −1 at outside ones. `shape` is that of the read drawing."""
    labels = np.zeros((framing.size, framing.size), np.int8)
    for kind, points, label in (("inside", inside, 1), ("outside", outside, -1)):
        for point in points:
            if np.shape(point) != (2,) or not np.isfinite(point).all():
                raise InputError(f"{kind}: must be a list of (x, y) points, and holds {point!r}")
            pixel, named = _to_pixels(source, np.array(point, float)), "{} {:g},{:g}".format(kind, *point)
            if (pixel < 0).any() or (pixel > shape[::-1]).any():
                raise InputError(f"{named}: lies off the page; x counts from its left and y from its top")
            x, y = np.floor(framing.map_points(pixel)).astype(int)
            if 0 <= min(x, y) <= max(x, y) < framing.size:
                labels[y, x] = label
            elif label > 0:
                raise InputError(f"{named}: lies far from the drawing's lines")
    return labels


def _to_pixels(source: DrawingSource, point: np.ndarray) -> np.ndarray:
    """Pictures keep their pixels, but vector files may be drawn at another size."""
    if not isinstance(source, str | os.PathLike):
        return point
    path = Path(source)
    if path.suffix.lower() in QUICKDRAW_SUFFIXES:
        return quickdraw_to_pixels(path.read_bytes(), point)
    return point * svg_zoom(path.read_bytes(), str(path)) if path.suffix.lower() == ".svg" else point
