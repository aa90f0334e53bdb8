"""A look at a collection, which shows a wrong axis before any time is spent on it."""

import logging
from collections.abc import Sequence

from PIL import Image

from sketchzoo.datasets.sources import ShapeSource
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.geometry.shading import shade
from sketchzoo.sketches.rendering import render
from sketchzoo.sketches.sheets import contact_sheet

_log = logging.getLogger(__name__)


def collection_sheet(sources: Sequence[ShapeSource], count: int = 40) -> Image.Image:
    """A random sample. Each shape is drawn from the front, and shaded from a little to the side."""
    pictures, captions = [], []
    for index in sorted(random_stream("sheet").permutation(len(sources))[:count]):
        source = sources[index]
        try:
            mesh = source.load()
            pictures += [render(mesh, azimuth=0), shade(mesh, size=160)]
            captions += [f"front: {source.id[-18:]}", source.category]
        except InputError as error:
            _log.warning("Skipped %s", error)
    if not pictures:
        raise InputError("no mesh could be read, so there is no sheet")
    return contact_sheet(pictures, min(10, len(pictures)), captions)
