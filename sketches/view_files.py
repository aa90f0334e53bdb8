"""A mesh's 48 views as files."""

import dataclasses
import json
from collections.abc import Callable
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from sketchzoo.geometry.cameras import FIELD_OF_VIEW, viewpoints
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.sketches.raster import rasterize
from sketchzoo.sketches.rendering import render_views
from sketchzoo.sketches.stylizing import stylize


def write_views(
    mesh: trimesh.Trimesh,
    name: str,
    folder: str | Path,
    style: str = "naive",
    seed: int = 0,
    redraw: Callable[[list[np.ndarray]], list[np.ndarray]] | None = None,
) -> int:
    """For a mesh in the canonical frame, writes the same views that a dataset holds. Returns their number.

    The `unified` style needs a simplifier's `redraw`, and has no SVG.
    """
    if (style == "unified") != bool(redraw):
        raise InputError("style: unified, and no other, goes with a simplifier's `redraw`")
    folder, rng = Path(folder), random_stream(seed, "stylize", name)
    views = render_views(mesh, viewpoints(name, float(np.linalg.norm(mesh.extents)), seed))
    (folder / "masks").mkdir(parents=True, exist_ok=True)
    cameras, name = {}, name.replace("/", "%2F")  # an ID can hold folders
    for index, view in enumerate(views):
        stem = f"{name}-{index:02}"
        strokes = stylize(view.strokes, rng) if style != "naive" else view.strokes
        picture = rasterize(strokes)
        Image.fromarray(redraw([picture])[0] if redraw else picture).save(folder / f"{stem}.png")
        if not redraw:
            (folder / f"{stem}.svg").write_text(strokes.to_svg())
        Image.fromarray(view.mask).save(folder / "masks" / f"{stem}.png")
        cameras[stem] = dataclasses.asdict(view.camera) | {"field_of_view": FIELD_OF_VIEW}
    (folder / f"{name}-cameras.json").write_text(json.dumps(cameras, indent=1) + "\n")
    return len(views)
