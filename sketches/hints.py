"""A user's inside and outside points, from the coordinates of their file to a framed picture."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import ndimage

from sketchzoo.geometry.errors import InputError
from sketchzoo.sketches.framing import frame
from sketchzoo.sketches.line_width import INK_THRESHOLD
from sketchzoo.sketches.quickdraw import QUICKDRAW_SUFFIXES, quickdraw_to_pixels
from sketchzoo.sketches.reading import DrawingSource
from sketchzoo.sketches.svg import svg_zoom

SPREAD = 2  # marks a pixel that lies within the same closed lines as a point
Points = Sequence[tuple[float, float]]


def label_map(
    source: DrawingSource, drawing: np.ndarray, size: int, inside: Points, outside: Points
) -> np.ndarray:
    """int8 [size, size]: +1 at inside points and −1 at outside ones, and ±`SPREAD` around them.

    `drawing` was read from `source`, and the labels lie over it once it is framed.
    """
    sketch, framing = frame(drawing, size)
    labels = np.zeros((framing.size, framing.size), np.int8)
    for kind, points, label in (("inside", inside, 1), ("outside", outside, -1)):
        for point in points:
            if np.shape(point) != (2,) or not np.isfinite(point).all():
                raise InputError(f"{kind}: must be a list of (x, y) points, and holds {point!r}")
            pixel, named = _to_pixels(source, np.array(point, float)), "{} {:g},{:g}".format(kind, *point)
            if (pixel < 0).any() or (pixel > drawing.shape[::-1]).any():
                raise InputError(f"{named}: lies off the page; x counts from its left and y from its top")
            x, y = np.floor(framing.map_points(pixel)).astype(int)
            if 0 <= min(x, y) <= max(x, y) < framing.size:
                labels[y, x] = label
            elif label > 0:
                raise InputError(f"{named}: lies far from the drawing's lines")
    return _spread(labels, sketch)


def _spread(labels: np.ndarray, sketch: np.ndarray) -> np.ndarray:
    """Like a paint bucket: a closed area of the framed sketch takes its points' label, if they agree.

    Hairline gaps count as closed. A point that touches a line is left to the network.
    """
    square = np.ones((3, 3))
    areas = ndimage.label(ndimage.binary_erosion(sketch > 255 - INK_THRESHOLD, square, border_value=1))[0]
    inside, outside = (set(areas[labels == label]) - {0, areas[0, 0]} for label in (1, -1))
    spread = np.zeros_like(labels)
    for chosen, label in ((inside - outside, SPREAD), (outside - inside, -SPREAD)):
        spread[ndimage.binary_dilation(np.isin(areas, list(chosen)), square)] = label
    return np.where(labels, labels, spread)


def _to_pixels(source: DrawingSource, point: np.ndarray) -> np.ndarray:
    """Pictures keep their pixels, but vector files may be drawn at another size."""
    if not isinstance(source, str | os.PathLike):
        return point
    path = Path(source)
    if path.suffix.lower() in QUICKDRAW_SUFFIXES:
        return quickdraw_to_pixels(path.read_bytes(), point)
    return point * svg_zoom(path.read_bytes(), str(path)) if path.suffix.lower() == ".svg" else point
