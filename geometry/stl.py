"""STL, binary and text."""

import io
import re

import numpy as np
from trimesh.exchange.stl import load_stl_binary

from sketchzoo.geometry.limits import check_counts
from sketchzoo.geometry.number_rows import read_rows, text_blocks
from sketchzoo.geometry.polygons import weld

_HEADER_BYTES, _FACE_BYTES = 84, 50
_TEXT_VERTEX = re.compile(rb"\n[ \t]*vertex[ \t](.*)")


def parse_stl(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Vertices [v, 3] and triangles [f, 3]. The format repeats every corner, so equal ones are joined."""
    # Binary files begin with "solid" too. But within the limits, their face count holds a zero byte.
    corners = _binary_corners(data) if b"\0" in data[:_HEADER_BYTES] else _text_corners(data)
    first, indices = weld(corners)
    return corners[first].astype(float), indices.reshape(-1, 3)


def _binary_corners(data: bytes) -> np.ndarray:
    count = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    check_counts(faces=count)
    size = _HEADER_BYTES + count * _FACE_BYTES
    if len(data) < size:
        raise ValueError(f"is cut short: it states {count:,} faces")
    if data.count(b"\0", size) < len(data) - size - _FACE_BYTES:  # some writers pad the end
        raise ValueError(f"holds more than the {count:,} faces that it states")
    return load_stl_binary(io.BytesIO(data[:size])).get("vertices", np.empty((0, 3)))


def _text_corners(data: bytes) -> np.ndarray:
    if b"endsolid" not in data[-1024:].lower():
        raise ValueError("is cut short, or is no STL file: it does not finish with 'endsolid'")
    rows = read_rows(b"\n".join(_TEXT_VERTEX.findall(b"\n" + block.lower())) for block in text_blocks(data))
    check_counts(faces=len(rows) // 3)
    if len(rows) % 3:
        raise ValueError("has a face that is not a triangle")
    return rows.columns(3)
