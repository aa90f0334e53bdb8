"""Scores: pure jitted functions of arrays, which return one value for each example."""

from sketchzoo.losses import chamfer, emd, match
from sketchzoo.metrics.ranking import RankingScores, precision_at, ranking_scores
from sketchzoo.metrics.surface import (
    SurfaceScores,
    fscore,
    normal_consistency,
    precision,
    recall,
    surface_scores,
)
from sketchzoo.metrics.volume import iou

__all__ = [
    "RankingScores",
    "SurfaceScores",
    "chamfer",
    "emd",
    "fscore",
    "iou",
    "match",
    "normal_consistency",
    "precision",
    "precision_at",
    "ranking_scores",
    "recall",
    "surface_scores",
]
