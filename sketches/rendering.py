"""Line drawings of a mesh: silhouettes, creases and borders, with hidden lines removed."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
import trimesh

from sketchzoo.geometry.cameras import PAPER_DISTANCE, Camera
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.orientation import normalize
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.sketches.chaining import chain
from sketchzoo.sketches.coverage import foreground_mask
from sketchzoo.sketches.edges import Surface, analyze_surface
from sketchzoo.sketches.raster import rasterize
from sketchzoo.sketches.strokes import NAIVE_WIDTH, PICTURE_SIZE, Strokes, as_complex, as_pairs
from sketchzoo.sketches.stylizing import stylize
from sketchzoo.sketches.tidying import drop_covered, simplify
from sketchzoo.sketches.visibility import visible_segments

STYLES = ("naive", "stylized")
_CORNER_TURN = 35  # degrees, beyond which a person lifts the pen
_SHORTEST_ARM = 4  # pixels; the pen stays down through smaller zigzags


@dataclasses.dataclass(frozen=True, eq=False)
class View:
    """A mesh as one camera sees it."""

    camera: Camera
    strokes: Strokes  # the naive sketch
    mask: np.ndarray  # bool [256, 256], true on the shape


def render(
    mesh: trimesh.Trimesh, azimuth: float = 45, elevation: float = 10, style: str = "naive", seed: int = 0
) -> np.ndarray:
    """uint8 [256, 256], dark ink on white. The mesh has Y up and its front to +Z, at any size or place."""
    if style not in STYLES:
        raise InputError(f"style: {style!r} is not one of {', '.join(STYLES)}")
    canonical = normalize(mesh)
    camera = Camera(azimuth, elevation, PAPER_DISTANCE * float(np.linalg.norm(canonical.extents)))
    strokes = render_views(canonical, [camera])[0].strokes
    return rasterize(stylize(strokes, random_stream(seed, "stylize")) if style == "stylized" else strokes)


def render_views(mesh: trimesh.Trimesh, cameras: Sequence[Camera]) -> list[View]:
    """One view for each camera, of a mesh in the canonical frame. Views of one call share the setup."""
    if not cameras:
        return []
    if not len(mesh.faces) or not np.isfinite(mesh.vertices[mesh.faces]).all():
        raise InputError("the mesh has no faces, or faces whose corners are not finite numbers")
    surface = analyze_surface(np.asarray(mesh.vertices), np.asarray(mesh.faces))
    segments, masks = zip(*(_look(surface, camera) for camera in cameras), strict=True)
    return [View(*parts) for parts in zip(cameras, _draw(segments), masks, strict=True)]


def _look(surface: Surface, camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """The visible lines, as complex [s, 2] segments in the picture, and the mask."""
    if not all(map(math.isfinite, (camera.azimuth, camera.elevation, camera.distance))):
        raise InputError(f"{camera}: the angles and the distance must be finite numbers")
    if (surface.vertices @ camera.axes[2]).max() >= camera.distance:
        raise InputError(f"{camera}: the mesh reaches behind the camera; normalize it first")
    wedges = surface.wedges
    pixels = as_complex(camera.project(surface.vertices, PICTURE_SIZE))
    is_outline, is_crease = wedges.seen_from(camera.eye)

    lines = np.flatnonzero(is_outline | is_crease)
    edges = wedges.edges.take(lines, axis=0)
    segments = visible_segments(
        surface.rays,
        camera.eye,
        surface.vertices.take(edges, axis=0),
        wedges.bisectors.take(lines, axis=0),
        np.abs(pixels[edges[:, 1]] - pixels[edges[:, 0]]),
    )
    outlines = pixels[np.vstack([edges[is_outline[lines]], surface.seams])]
    mask = foreground_mask(surface.rays, camera, outlines, PICTURE_SIZE)
    return as_complex(camera.project(segments.reshape(-1, 3), PICTURE_SIZE)).reshape(-1, 2), mask


def _draw(segments: Sequence[np.ndarray]) -> list[Strokes]:
    """Each view's segments as strokes. The views go together because each is too small to keep NumPy busy."""
    views = np.repeat(np.arange(len(segments)), [len(part) for part in segments])
    points, lengths, views = chain(np.concatenate(segments), views)
    points, lengths = simplify(points, lengths)
    chain_splits = np.searchsorted(views, np.arange(1, len(segments)))
    point_splits = np.append(0, np.cumsum(lengths))[chain_splits]
    drawings = (
        Strokes(as_pairs(part), sizes.astype(np.int32), np.full(len(sizes), NAIVE_WIDTH, np.float32))
        for part, sizes in zip(np.split(points, point_splits), np.split(lengths, chain_splits), strict=True)
    )
    return [drop_covered(drawing.split_at_corners(_CORNER_TURN, _SHORTEST_ARM)) for drawing in drawings]
