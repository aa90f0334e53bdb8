"""People, real and simulated, who each draw some models again and again."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sketchzoo.datasets.sources import ShapeSource
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.retrieval.poses import squared_up
from sketchzoo.retrieval.views import NAMED_VIEWS, TURNS, draw_views, view_camera
from sketchzoo.sketches.amateur import Hand
from sketchzoo.sketches.raster import rasterize
from sketchzoo.sketches.reading import read_drawing
from sketchzoo.sketches.rendering import render_views

_GALLERY_DRAWERS, _TUNING_USERS = 26, 20
_FIRST_QUERIED_REPETITION = 4
_USERS, _SCHOOLS, _FAVOURITES, _FEEDBACK, _QUERIES = 60, 6, 10, 20, 10
_LOYALTY = 0.75  # the share of a simulated user's drawings that show a favourite
_log = logging.getLogger(__name__)


class Event(NamedTuple):
    user: str
    model: int
    drawings: dict[str, np.ndarray]  # by slot
    is_query: bool  # or else feedback, which comes before any query


class Population(NamedTuple):
    views: Sequence[np.ndarray]  # each model's drawings in the gallery, uint8 [views, h, w]
    events: list[Event]
    tuning_users: set[str]  # who choose the weights, and are not reported on


def real_drawers(folder: str | Path) -> Population:
    """Hawkins et al.'s drawings, as `drawerNNN/<chair>_<repetition>.png`.

    Some drawers only lend the gallery their first, careful drawings. The others are its users.
    """
    files = sorted(Path(folder).glob("drawer*/*_*.png"))
    drawers = random_stream("drawers").permutation(sorted({file.parent.name for file in files})).tolist()
    if len(drawers) <= _GALLERY_DRAWERS + _TUNING_USERS:
        raise InputError(f"{folder}: needs more than {_GALLERY_DRAWERS + _TUNING_USERS} drawerNNN folders")
    chairs = sorted({file.stem.rpartition("_")[0] for file in files})
    careful: list[list[np.ndarray]] = [[] for _ in chairs]
    events = []
    for file in files:
        chair, _, repetition = file.stem.rpartition("_")
        try:
            if file.parent.name not in drawers[:_GALLERY_DRAWERS]:
                is_query = int(repetition) >= _FIRST_QUERIED_REPETITION
                events.append(
                    Event(file.parent.name, chairs.index(chair), {"sketch": read_drawing(file)}, is_query)
                )
            elif not int(repetition):
                careful[chairs.index(chair)].append(read_drawing(file))
        except InputError as error:
            _log.warning("Skipped %s", error)
    least = min(map(len, careful))
    views = [np.stack(drawings[:least]) for drawings in careful]
    return Population(views, events, set(drawers[_GALLERY_DRAWERS:][:_TUNING_USERS]))


def simulated_drawers(sources: Sequence[ShapeSource]) -> Population:
    """Three-view users. Those of one school have similar hands, and pick favourites from one shortlist."""
    meshes, rng = [squared_up(source.load()) for source in sources], random_stream("simulated users")
    outlines = [
        render_views(mesh, [view_camera(mesh, TURNS[0], angles, True) for angles in NAMED_VIEWS.values()])
        for mesh in meshes
    ]
    schools = [
        (Hand.random(rng, 1.6), rng.permutation(len(meshes))[: 3 * _FAVOURITES]) for _ in range(_SCHOOLS)
    ]
    liking, events = 1 / np.arange(1, _FAVOURITES + 1), []
    for user in range(_USERS):
        (school, shortlist), quirks = schools[user % _SCHOOLS], Hand.random(rng, 0.5)
        hand = dataclasses.replace(school, slant=school.slant @ quirks.slant, bend=school.bend + quirks.bend)
        favourites = rng.permutation(shortlist)[:_FAVOURITES]
        for turn in range(_FEEDBACK + _QUERIES):
            is_loyal = rng.random() < _LOYALTY
            model = int(
                rng.choice(favourites, p=liking / liking.sum()) if is_loyal else rng.integers(len(meshes))
            )
            today = dataclasses.replace(hand, slant=hand.slant @ Hand.random(rng, 0.5).slant)
            drawings = (rasterize(today.draw(view.strokes, rng)) for view in outlines[model])
            events.append(
                Event(f"{user:02}", model, dict(zip(NAMED_VIEWS, drawings, strict=True)), turn >= _FEEDBACK)
            )
    return Population([*map(draw_views, meshes)], events, {f"{user:02}" for user in range(_TUNING_USERS)})
