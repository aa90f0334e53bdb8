"""Named ways to score a shape against its reference. Figures from different protocols do not compare."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np
import trimesh

from sketchzoo import metrics
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.extraction import HALF_SIDE
from sketchzoo.geometry.occupancy import is_inside
from sketchzoo.geometry.sampling import sample_surface
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.zoo.contract import Shape

Scores = dict[str, float | None]  # None where a metric does not apply, such as IoU to a point cloud


@dataclasses.dataclass(frozen=True)
class Convention:
    name: str
    description: str


@dataclasses.dataclass(frozen=True)
class Protocol(Convention):
    """`scorer(reference, shape_id)` prepares a reference once, and returns a function that scores a shape."""

    scorer: Callable[[Any, str], Callable[[Shape], Scores]]
    has_perfect_score: bool = True  # whether the reference is a shape, which can be scored against itself


def fitted(shape: Shape, frame: Shape | None = None, scale: float = 1.0) -> Shape:
    """A copy, moved and scaled so that `frame` (default: itself) is centred with longest side `scale`."""
    low, high = (shape if frame is None else frame).bounds
    vertices = (shape.vertices - (low + high) / 2) * (scale / ((high - low).max() or 1))
    if isinstance(shape, trimesh.Trimesh):
        return trimesh.Trimesh(vertices, shape.faces, process=False)
    return trimesh.PointCloud(vertices, metadata=shape.metadata)


def sample(shape: Shape, count: int, *purpose: str) -> tuple[np.ndarray, np.ndarray | None]:
    """Points in random order, and their normals if known. A smaller point cloud gives all that it has."""
    rng = random_stream("evaluation", *purpose)
    if isinstance(shape, trimesh.Trimesh):
        return sample_surface(shape, count, rng)
    chosen = rng.permutation(len(shape.vertices))[:count]
    normals = shape.metadata.get("normals")
    points = np.asarray(shape.vertices[chosen], np.float32)
    return points, None if normals is None else np.asarray(normals[chosen], np.float32)


def _paper(reference: Shape, shape_id: str) -> Callable[[Shape], Scores]:
    truth = sample(fitted(reference), 100_000, "reference", shape_id)[0]

    def score(shape: Shape) -> Scores:
        points = sample(fitted(shape), 2048, "prediction", shape_id)[0]
        match, count = metrics.surface_scores(points, truth, 0.01), min(len(points), len(truth))
        return {
            "chamfer_x1000": 1000 * float(match.chamfer),
            "emd": float(metrics.emd(points[:count], truth[:count])),
            "fscore": float(match.fscore),
            "precision": float(match.precision),
            "recall": float(match.recall),
        }

    return score


def _occnet(reference: Shape, shape_id: str) -> Callable[[Shape], Scores]:
    unit = fitted(reference)
    truth, true_normals = sample(unit, 100_000, "reference", shape_id)
    queries = random_stream("evaluation", "queries", shape_id).uniform(-HALF_SIDE, HALF_SIDE, (100_000, 3))
    true_inside = is_inside(unit, queries) if isinstance(unit, trimesh.Trimesh) else None

    def score(shape: Shape) -> Scores:
        shape = fitted(shape, reference)
        points, normals = sample(shape, 100_000, "prediction", shape_id)
        match = metrics.surface_scores(
            points, truth, prediction_normals=normals, reference_normals=true_normals
        )
        scores: Scores = {"chamfer_l1_x10": 10 * float(match.accuracy + match.completeness) / 2}
        scores |= {"iou": None, "normal_consistency": None}
        if true_inside is not None and isinstance(shape, trimesh.Trimesh):
            scores["iou"] = float(metrics.iou(is_inside(shape, queries), true_inside))
        if match.normal_consistency is not None:
            scores["normal_consistency"] = float(match.normal_consistency)
        return scores

    return score


def _pixel2mesh(reference: Shape, shape_id: str) -> Callable[[Shape], Scores]:
    scale = 0.57 * reference.extents.max() / np.linalg.norm(reference.extents)
    truth = sample(fitted(reference, scale=scale), 10_000, "reference", shape_id)[0]

    def score(shape: Shape) -> Scores:
        points = sample(fitted(shape, reference, scale), 2466, "prediction", shape_id)[0]
        match = metrics.surface_scores(points, truth, np.sqrt([1e-4, 2e-4]))
        return {
            "chamfer_x1000": 1000 * float(match.chamfer),
            "fscore_tau_percent": 100 * float(match.fscore[0]),
            "fscore_2tau_percent": 100 * float(match.fscore[1]),
        }

    return score


PROTOCOLS = {
    protocol.name: protocol
    for protocol in (
        Protocol(
            "paper",
            "2,048 against 100,000 points (2,048 for EMD); bounding boxes aligned, longest side 1; "
            "Chamfer adds both mean squared distances; F-score at distance 0.01",
            _paper,
        ),
        Protocol(
            "occnet",
            "100,000 against 100,000 points; not aligned, the reference's longest side 1; "
            "Chamfer-L1 averages both mean unsquared distances, in tenths; IoU on 100,000 points",
            _occnet,
        ),
        Protocol(
            "pixel2mesh",
            "2,466 against 10,000 points; not aligned, the reference's diagonal 0.57; "
            "Chamfer adds both mean squared distances; F-score at squared distance 1e-4 and 2e-4",
            _pixel2mesh,
        ),
    )
}


def find_protocol(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise InputError(f"{name}: no such protocol; there are {', '.join(PROTOCOLS)}")
    return PROTOCOLS[name]
