"""OBJ, OFF and XYZ. They are parsed here because trimesh fills concave polygons wrongly and has no limits."""

import itertools
import re

import numpy as np

from sketchzoo.geometry.limits import check_counts
from sketchzoo.geometry.number_rows import read_rows, text_blocks
from sketchzoo.geometry.polygons import runs, triangle_count, triangulate

_OBJ_VERTEX = re.compile(rb"\n[ \t]*v[ \t]+(\S.*)")
_OBJ_FACE = re.compile(rb"\n[ \t]*f[ \t]+([^\s/].*)")
_OBJ_OTHER_INDICES = re.compile(rb"/\S*")
# The prefixes announce texture, colour and normal columns. ModelNet40 glues the counts to the keyword.
_OFF_HEADER = re.compile(rb"\s*+(?:(?:ST)?C?N?OFF)?\s*+(\d+)[ \t]+(\d+)(?:[ \t]+\d+)?[ \t]*(?:\n|\Z)")


def parse_obj(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Vertices [v, 3] and triangles [f, 3] of all objects and groups. Material libraries are never opened."""
    vertices, corners, sizes = [], [], []
    vertex_count = face_count = 0
    for block in text_blocks(data):
        block = b"\n" + block
        points = read_rows([b"\n".join(_OBJ_VERTEX.findall(block))]).columns(3)
        faces = read_rows([_OBJ_OTHER_INDICES.sub(b"", b"\n".join(_OBJ_FACE.findall(block)))])
        indices = faces.values - 1
        if (faces.values < 0).any():  # these count back from the latest vertex above the face
            vertex_places = [line.start() for line in _OBJ_VERTEX.finditer(block)]
            face_places = [line.start() for line in _OBJ_FACE.finditer(block)]
            above = vertex_count + np.repeat(np.searchsorted(vertex_places, face_places), faces.lengths)
            indices = np.where(faces.values < 0, above + faces.values, indices)
        vertices.append(points)
        corners.append(indices)
        sizes.append(faces.lengths)
        vertex_count += len(points)
        face_count += max(len(faces), triangle_count(faces.lengths))
        check_counts(vertex_count, face_count)
    points = np.concatenate(vertices)
    return points, triangulate(points, np.concatenate(corners), np.concatenate(sizes))


def parse_off(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Vertices [v, 3] and triangles [f, 3]."""
    blocks = text_blocks(data)
    first = next(blocks)
    if not (header := _OFF_HEADER.match(first)):
        raise ValueError("does not begin with OFF and the numbers of vertices and faces")
    vertex_count, face_count = map(int, header.groups())
    check_counts(vertex_count, face_count)
    rows = read_rows(itertools.chain([first[header.end() :]], blocks))
    vertices = rows.take(0, vertex_count, "vertices").columns(3)
    faces = rows.take(vertex_count, face_count, "faces")
    if len(rows) > vertex_count + face_count:
        raise ValueError(
            f"holds more than the {vertex_count:,} vertices and {face_count:,} faces that it states"
        )
    sizes = faces.columns(1)[:, 0]
    if not ((sizes >= 0) & (sizes < faces.lengths) & (sizes == np.floor(sizes))).all():
        raise ValueError("has a face with fewer corners than it states")
    sizes = sizes.astype(int)
    check_counts(faces=triangle_count(sizes))
    return vertices, triangulate(vertices, rows.values[runs(faces.starts + 1, sizes)], sizes)


def parse_xyz(data: bytes) -> np.ndarray:
    """[n, 3], or [n, 6] where every line has three more numbers."""
    # Beside spaces or semicolons, a comma is a decimal one, and is refused, not taken for a separator.
    separator = b";" if re.search(rb"\d[ \t;]+[-\d]", next(text_blocks(data))) else b","
    rows = read_rows(block.replace(separator, b" ") for block in text_blocks(data))
    check_counts(vertices=len(rows))
    return rows.columns(6 if len(rows) and rows.lengths.min() >= 6 else 3)
