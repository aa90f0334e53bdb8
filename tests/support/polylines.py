"""Strokes written out as lists of points."""

import numpy as np

from sketchzoo.sketches import Strokes


def strokes_of(polylines, widths=2.5):
    points = np.array([point for line in polylines for point in line], np.float32).reshape(-1, 2)
    lengths = np.array([len(line) for line in polylines], np.int32)
    return Strokes(points, lengths, np.full(len(polylines), widths, np.float32))
