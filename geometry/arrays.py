"""Shapes saved by NumPy, as other people's predictions often are. Pickles are never loaded."""

import io
import zipfile

import numpy as np

from sketchzoo.geometry.files import StoredFile, check_packing, check_size
from sketchzoo.geometry.limits import check_counts
from sketchzoo.geometry.polygons import triangulate

_POINT_KEYS = ("points", "vertices", "verts", "xyz")


def parse_npy(data: bytes) -> np.ndarray:
    """[n, 3], or [n, 6] with normals."""
    return _table(np.lib.format.read_array(io.BytesIO(data)), "points", (3, 6))


def parse_npz(file: StoredFile, data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Points, [n, 3] or with normals [n, 6], and triangles [f, 3] if there is an array `faces`."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_size(file, sum(entry.file_size for entry in archive.infolist()))
        for entry in archive.infolist():
            check_packing(file, entry)
        names = [name.removesuffix(".npy") for name in archive.namelist()]

        def read(name: str, widths: tuple[int, ...]) -> np.ndarray:
            with archive.open(f"{name}.npy") as stream:
                return _table(np.lib.format.read_array(stream), name, widths)

        keys = names if len(names) == 1 else [key for key in _POINT_KEYS if key in names]
        if not keys:
            raise ValueError(f"has no array named {' or '.join(_POINT_KEYS)}, only {', '.join(names[:10])}")
        points = read(keys[0], (3, 6))
        if "normals" in names:
            normals = read("normals", (3,))
            if len(normals) != len(points):
                raise ValueError(f"has {len(normals):,} normals for {len(points):,} points")
            points = np.hstack([points[:, :3], normals])
        faces = read("faces", (3, 4)) if "faces" in names else np.empty((0, 3))
    return points, triangulate(points[:, :3], faces.ravel(), np.full(len(faces), faces.shape[1]))


def _table(array: np.ndarray, noun: str, widths: tuple[int, ...]) -> np.ndarray:
    if not array.size:
        return np.empty((0, 3))
    table = array[0] if array.ndim == 3 and len(array) == 1 else array  # a batch of one
    if table.ndim != 2 or table.shape[1] not in widths or table.dtype.kind not in "fiu":
        raise ValueError(f"its {noun} must be numbers of shape [n, 3], not {array.dtype} {list(array.shape)}")
    check_counts(vertices=len(table))
    return table.astype(float)
