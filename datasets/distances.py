"""Chamfer distances from shapes to a random sample of their collection."""

import json
from collections.abc import Sequence

import numpy as np
from etils import epath

from sketchzoo import losses
from sketchzoo.datasets.dataset import Dataset, Shape
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.geometry.storage import cache_folder, fingerprint, write_json
from sketchzoo.losses.embeddings import SIGMA_SHARE

_SAMPLE = 128

Members = Sequence[tuple[Dataset, Shape]]


def shape_sigmas(members: Members, points: int) -> np.ndarray:
    """float32 [n]: the regression loss's σ, from each shape's largest distance."""
    return SIGMA_SHARE * _summaries(members, points)[:, 1]


def most_central(members: Members, points: int = 512) -> tuple[Dataset, Shape]:
    """The shape with the least mean distance."""
    return members[int(_summaries(members, points)[:, 0].argmin())]


def _summaries(members: Members, points: int) -> np.ndarray:
    """float32 [n, 2]: the mean and the largest distance. They are kept in the cache folder."""
    name = fingerprint([_SAMPLE, points, [(dataset.fingerprint, shape.id) for dataset, shape in members]])
    path = epath.Path(cache_folder()) / "distances" / f"{name}.json"
    if not path.exists():
        clouds = np.stack([dataset.cloud(shape, points) for dataset, shape in members])
        sample = random_stream("distances").permutation(clouds)[:_SAMPLE]
        rows = (np.asarray(losses.chamfer(cloud, sample)) for cloud in clouds)
        write_json(path, [(float(row.mean()), float(row.max())) for row in rows])
    return np.array(json.loads(path.read_text()), np.float32)
