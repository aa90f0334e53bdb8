"""The shipped descriptor's training data: pairs of a rough drawing and a clean one, with their category."""

import collections
from collections.abc import Sequence
from pathlib import Path

import joblib
import numpy as np

from sketchzoo.datasets.collections import open_collection
from sketchzoo.datasets.feed import ArrayFeed
from sketchzoo.datasets.procedural import procedural_sources
from sketchzoo.datasets.sources import ShapeSource
from sketchzoo.datasets.splits import read_id_list
from sketchzoo.experiments.search.doodles import held_out, read_doodles, word_for
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.retrieval.poses import squared_up
from sketchzoo.retrieval.views import CORNER, TURNS, view_camera
from sketchzoo.sketches.amateur import Hand
from sketchzoo.sketches.framing import frame
from sketchzoo.sketches.raster import rasterize
from sketchzoo.sketches.rendering import render_views
from sketchzoo.sketches.strokes import Strokes

_CREDIT = (
    "Princeton Shape Benchmark (Shilane et al. 2004; academic use only); Princeton ModelNet (Wu et al. 2015; "
    "research use only); Quick, Draw! (Google; CC BY 4.0); Sweet Home 3D's furniture (its authors; "
    "CC0 and CC BY 3.0); sketchzoo's procedural shapes (Apache-2.0)"
)
_TRAINING_CHAIRS = Path(__file__).parent.parent / "splits" / "modelnet10-chairs" / "train.lst"
_MOST_OF_A_KIND = 20  # from each collection beside PSB
_PAIRS_FOR_A_MESH, _PAIRS_FOR_A_KIND, _PAIRS_FOR_A_DOODLE = 24, 240, 64
_VIEW_ERROR = 12  # degrees; about how far a sketch's viewpoint lies from the nearest indexed one
_UPRIGHT = TURNS[TURNS[:, 1, 1] == 1]


def training_feed(psb: str, quickdraw: str, others: Sequence[str], size: int) -> ArrayFeed:
    """Of PSB it takes the half that is not held out, and of `others` the kinds that have doodles."""
    doodles, models = read_doodles(quickdraw, "train"), open_collection(psb)
    tested, chairs = held_out(models), set(read_id_list(_TRAINING_CHAIRS))
    sources = [source for source in models if source.id not in tested]
    for collection in map(open_collection, others):
        # Other models are tested on ModelNet's remaining chairs.
        allowed = [s for s in collection if s.id in chairs or not s.identity().startswith("modelnet/chair")]
        for word in doodles:
            sources += [source for source in allowed if word_for(source.category) == word][:_MOST_OF_A_KIND]
    for category in ("airplane", "chair", "lamp"):
        sources += procedural_sources(category, _MOST_OF_A_KIND)

    sizes = collections.Counter(word_for(source.category) for source in sources)
    words, jobs = [], []
    for source in sources:
        words.append(word := word_for(source.category))
        count = max(_PAIRS_FOR_A_MESH, _PAIRS_FOR_A_KIND * (word in doodles) // sizes[word])
        jobs.append(joblib.delayed(_mesh_pairs)(source, count, size))
    for word, group in doodles.items():
        words += [word] * len(group)
        jobs += [
            joblib.delayed(_doodle_pairs)(strokes, f"{word}{n}", size) for n, strokes in enumerate(group)
        ]
    pairs = joblib.Parallel(-1)(jobs)
    categories = np.unique(words, return_inverse=True)[1].astype(np.int32).repeat([*map(len, pairs)])
    feed = ArrayFeed({"sketch": np.concatenate(pairs), "category": categories}, credit=_CREDIT)
    feed.trained_on = [source.identity() for source in sources]
    return feed


def _mesh_pairs(source: ShapeSource, count: int, size: int) -> np.ndarray:
    """uint8 [count, 2, size, size]: an indexed view, after a rough drawing from near it. Half are upright."""
    rng, cameras = random_stream("pairs", source.id), []
    try:
        mesh = squared_up(source.load())
    except InputError:
        return np.zeros((0, 2, size, size), np.uint8)
    for index in range(count):
        turn, is_flat = rng.choice(_UPRIGHT if index % 2 else TURNS), rng.random() < 0.5
        angles = (0, 0) if is_flat else CORNER
        nearby = angles + rng.normal(0, _VIEW_ERROR * (not is_flat or rng.random() < 0.4), 2)
        cameras += [view_camera(mesh, turn, each, is_flat) for each in (tuple(nearby), angles)]
    strokes = [view.strokes.fitted() for view in render_views(mesh, cameras)]
    strokes[::2] = [Hand.random(rng).draw(rough, rng) for rough in strokes[::2]]
    return _framed(strokes, size)


def _doodle_pairs(strokes: Strokes, name: str, size: int) -> np.ndarray:
    rng, parts = random_stream("pairs", name), strokes.split_at_corners(70)
    hands = (Hand.random(rng, rng.uniform(0, 1.2)) for _ in range(2 * _PAIRS_FOR_A_DOODLE))
    return _framed([hand.draw(parts if rng.random() < 0.5 else strokes, rng) for hand in hands], size)


def _framed(strokes: Sequence[Strokes], size: int) -> np.ndarray:
    return np.reshape([frame(rasterize(drawing), size)[0] for drawing in strokes], (-1, 2, size, size))
