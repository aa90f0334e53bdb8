"""Losses, with the neighbour search and the assignment under them: pure jitted functions of arrays."""

from sketchzoo.losses.chamfer_distance import chamfer
from sketchzoo.losses.neighbours import nearest_indices

__all__ = ["chamfer", "nearest_indices"]
