"""Strokes to pixels."""

import math

import aggdraw
import numpy as np

from sketchzoo.geometry.errors import InputError
from sketchzoo.sketches.strokes import PICTURE_SIZE, Strokes

# The pen ends its lines flat. This much more line, in widths, holds the same ink as a round cap.
_CAP_LENGTH = math.pi / 8
_SHARPEST_JOIN = 80  # degrees; it mitres its corners, so sharper ones would grow spikes


def rasterize(strokes: Strokes, size: int = PICTURE_SIZE) -> np.ndarray:
    """uint8 [size, size]: antialiased black ink on white. Widths scale with the picture."""
    if size < 1:
        raise InputError(f"size: a picture needs at least one pixel, not {size}")
    zoom = size / PICTURE_SIZE
    strokes = strokes.split_at_corners(_SHARPEST_JOIN)
    coordinates = (strokes.extended(_CAP_LENGTH * strokes.widths).points * zoom).ravel().tolist()
    canvas = aggdraw.Draw("L", (size, size), 255)
    start = 0
    for length, width in zip(strokes.lengths.tolist(), strokes.widths.tolist(), strict=True):
        canvas.line(coordinates[start : (start := start + 2 * length)], aggdraw.Pen(0, width * zoom))
    return np.frombuffer(canvas.tobytes(), np.uint8).reshape(size, size).copy()
