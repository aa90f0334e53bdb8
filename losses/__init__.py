"""Losses, with the neighbour search and the assignment under them: pure jitted functions of arrays."""

from sketchzoo.losses.chamfer_distance import chamfer
from sketchzoo.losses.earth_movers import Matching, emd, match
from sketchzoo.losses.embeddings import pairwise_chamfer, regression
from sketchzoo.losses.meshes import boundary_loss, edge_loss, laplacian_loss, normal_loss, smoothness_loss
from sketchzoo.losses.neighbours import Neighbours, nearest, nearest_both_ways, nearest_indices

__all__ = [
    "Matching",
    "Neighbours",
    "boundary_loss",
    "chamfer",
    "edge_loss",
    "emd",
    "laplacian_loss",
    "match",
    "nearest",
    "nearest_both_ways",
    "nearest_indices",
    "normal_loss",
    "pairwise_chamfer",
    "regression",
    "smoothness_loss",
]
