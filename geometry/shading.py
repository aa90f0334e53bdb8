"""Shaded pictures of meshes and point clouds, for previews and galleries."""

import numpy as np
import trimesh
from PIL import Image, ImageDraw

from sketchzoo.geometry.cameras import PAPER_DISTANCE, Camera
from sketchzoo.geometry.rays import RayCaster

_CLAY = np.array([120, 165, 215])
_LIGHT = np.array([-0.35, 0.6, 0.72])  # in the camera's axes
_OVERSAMPLING = 2


def shade(
    shape: trimesh.Trimesh | trimesh.PointCloud, azimuth: float = 35, elevation: float = 20, size: int = 256
) -> np.ndarray:
    """uint8 [size, size, 3]: the shape on white, centred and filling the picture. Blank if empty."""
    side = size * _OVERSAMPLING
    picture = Image.new("RGB", (side, side), "white")
    vertices = np.asarray(shape.vertices)
    if len(vertices) and np.isfinite(vertices).all() and np.ptp(vertices, axis=0).any():
        low, high = vertices.min(axis=0), vertices.max(axis=0)
        vertices = (vertices - (low + high) / 2) / np.linalg.norm(high - low)
        camera = Camera(azimuth, elevation, 0.85 * PAPER_DISTANCE)
        if isinstance(shape, trimesh.Trimesh):
            _paint_faces(picture, vertices, np.asarray(shape.faces), camera)
        else:
            _paint_points(picture, vertices, camera)
    return np.asarray(picture.reduce(_OVERSAMPLING))


def _paint_faces(picture: Image.Image, vertices: np.ndarray, faces: np.ndarray, camera: Camera) -> None:
    if not len(faces):
        return
    side = picture.width
    pixels = np.indices((side, side))[::-1].reshape(2, -1).T + 0.5
    hits = RayCaster(vertices, faces).first_face(camera.eye, camera.ray_directions(pixels, side))
    corners = vertices[faces]
    normals = trimesh.util.unitize(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    # Real meshes wind their faces either way, so each is lit on the side that the eye sees.
    normals *= np.sign(np.sum(normals * (camera.eye - corners[:, 0]), axis=1, keepdims=True))
    brightness = 0.62 + 0.5 * normals @ camera.axes.T @ _LIGHT
    colours = np.vstack([brightness[:, None] * _CLAY, [255, 255, 255]]).astype(np.uint8)
    picture.paste(Image.fromarray(colours[hits].reshape(side, side, 3)))


def _paint_points(picture: Image.Image, points: np.ndarray, camera: Camera) -> None:
    points = points[:: 1 + len(points) // 20_000]
    nearness = points @ camera.axes[2]
    order = np.argsort(nearness)
    colours = ((0.75 + 0.9 * nearness[order, None]) * _CLAY).clip(0, 255).astype(int)
    canvas = ImageDraw.Draw(picture)
    for centre, colour in zip(camera.project(points[order], picture.width), colours, strict=True):
        canvas.circle(tuple(centre), picture.width / 130, fill=tuple(colour))
