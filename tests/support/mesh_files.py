"""Mesh files written by hand, so that the readers are tested against bytes that they did not produce."""

import base64
import json
import struct
import zipfile
from pathlib import Path

import numpy as np

# An L of three unit squares. A fan from its first corner would cover 4.
L_SHAPE = np.array([[2, 1, 0], [1, 1, 0], [1, 2, 0], [0, 2, 0], [0, 0, 0], [2, 0, 0]], float)
# Its legs tell the axes apart: 3 up, 2 to the front and 1 to the right.
WEDGE = np.array([[0, 0, 0], [1, 0, 0], [0, 3, 0], [0, 0, 2]], float)
WEDGE_FACES = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]]
CANONICAL_WEDGE = (WEDGE - [0.5, 1.5, 1]) / 3


def _lines(rows, prefix=""):
    return "".join(prefix + " ".join(map(str, row)) + "\n" for row in rows)


def obj(vertices=WEDGE, faces=WEDGE_FACES):
    return (_lines(vertices, "v ") + _lines(([i + 1 for i in face] for face in faces), "f ")).encode()


def off(vertices=WEDGE, faces=WEDGE_FACES):
    rows = [[len(vertices), len(faces), 0], *vertices, *([len(face), *face] for face in faces)]
    return ("OFF\n" + _lines(rows)).encode()


def ply(vertices=WEDGE, faces=WEDGE_FACES, order=None):
    """With a property before and after each face's list, and an element after the faces."""
    encoding = {None: "ascii", "<": "binary_little_endian", ">": "binary_big_endian"}[order]
    header = (
        f"ply\nformat {encoding} 1.0\ncomment café\nelement vertex {len(vertices)}\nproperty uchar red\n"
        f"property double x\nproperty double y\nproperty float64 z\nelement face {len(faces)}\n"
        "property short flag\nproperty list uchar int vertex_indices\nproperty float quality\n"
        "element edge 1\nproperty int vertex1\nend_header\n"
    ).encode()
    rows = [("B3d", [7, *vertex]) for vertex in vertices]
    rows += [(f"hB{len(face)}if", [9, len(face), *face, 0.5]) for face in faces] + [("i", [0])]
    if order is None:
        return header + _lines(row for _, row in rows).encode()
    return header + b"".join(struct.pack(order + layout, *row) for layout, row in rows)


def binary_stl():
    triangles = (struct.pack("<12fH", 0, 0, 0, *WEDGE[face].ravel(), 0) for face in WEDGE_FACES)
    return b"solid, though binary".ljust(80) + struct.pack("<I", 4) + b"".join(triangles)


def text_stl():
    loops = (_lines(WEDGE[face], "  VERTEX ") for face in WEDGE_FACES)
    facets = "".join(f"FACET NORMAL 0 0 0\nOUTER LOOP\n{loop}ENDLOOP\nENDFACET\n" for loop in loops)
    return f"SOLID vertex café\n{facets}ENDSOLID\n".encode("latin-1")


WEDGE_BUFFER = WEDGE.astype("<f4").tobytes() + np.array(WEDGE_FACES, "<u4").tobytes()


def gltf(uri=None, **changes):
    uri = uri or "data:application/octet-stream;base64," + base64.b64encode(WEDGE_BUFFER).decode()
    header = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": uri, "byteLength": 96}],
        "bufferViews": [{"buffer": 0, "byteOffset": start, "byteLength": 48} for start in (0, 48)],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5125, "count": 12, "type": "SCALAR"},
        ],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "nodes": [{"mesh": 0}],
        "scenes": [{"nodes": [0]}],
    }
    return json.dumps(header | changes).encode()


def glb(**changes):
    text = gltf(buffers=[{"byteLength": 96}], **changes)
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", 96, b"BIN") + WEDGE_BUFFER
    return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def write(path: Path, content: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def write_tree(path: Path, files: dict[str, bytes]) -> Path:
    """A zip archive if `path` has an extension, and otherwise a folder."""
    if not path.suffix:
        for name, content in files.items():
            write(path / name, content)
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path
