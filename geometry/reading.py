"""Meshes and point clouds from files. Only geometry is read: no material, texture or colour."""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh

from sketchzoo.geometry.arrays import parse_npy, parse_npz
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.files import StoredFile, stored
from sketchzoo.geometry.gltf import buffer_files, parse_gltf
from sketchzoo.geometry.ply import parse_ply
from sketchzoo.geometry.stl import parse_stl
from sketchzoo.geometry.text_formats import parse_obj, parse_off, parse_xyz

MESH_SUFFIXES = (".glb", ".gltf", ".obj", ".off", ".ply", ".stl")
SHAPE_SUFFIXES = (*MESH_SUFFIXES, ".npy", ".npz", ".xyz")
_NO_FACES = np.empty((0, 3), int)


def load_mesh(path: str | Path | StoredFile) -> trimesh.Trimesh:
    """One triangle mesh in the file's own units and axes, with a scene's transforms applied.

    It has an area and finite coordinates, and every vertex belongs to a face. Anything else is an InputError.
    """
    file = stored(path)
    vertices, faces = _parse(file, MESH_SUFFIXES)
    if not len(faces):
        raise InputError(f"{file}: has {'points but ' if len(vertices) else ''}no faces")
    mesh = _mesh(vertices, faces)
    corners = np.asarray(mesh.vertices)
    if not np.isfinite(corners).all():
        raise InputError(f"{file}: has coordinates that are NaN or infinite")
    if not any(_has_area(corners[some]) for some in np.array_split(mesh.faces, 1 + len(faces) // 1000)):
        raise InputError(f"{file}: its faces have no area")
    return mesh


def load_shape(path: str | Path | StoredFile) -> trimesh.Trimesh | trimesh.PointCloud:
    """A mesh, or a point cloud if the file has no faces. One that is empty or holds NaN is returned as it is.

    A cloud's normals, if the file has any, are unit vectors [n, 3] in `metadata["normals"]`.
    """
    vertices, faces = _parse(stored(path), SHAPE_SUFFIXES)
    if len(faces):
        return _mesh(vertices, faces)
    cloud = trimesh.PointCloud(vertices[:, :3])
    lengths = np.linalg.norm(vertices[:, 3:], axis=1, keepdims=True)
    if len(lengths) and np.allclose(lengths, 1, atol=0.02):  # otherwise they are colours, or placeholders
        cloud.metadata["normals"] = vertices[:, 3:] / lengths
    return cloud


def mesh_digest(file: StoredFile) -> str:
    """A hash of the file, and of any other that holds some of its geometry."""
    data = file.read()
    digest = hashlib.sha256(data)
    if file.suffix in (".glb", ".gltf"):
        with _blaming(file):
            for buffer in buffer_files(file, data):
                digest.update(buffer.read())
    return digest.hexdigest()


def _parse(file: StoredFile, suffixes: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Vertices, [v, 3] or [v, 6], and triangles [f, 3]."""
    if file.suffix not in suffixes and not (file.member is None and file.path.is_dir()):
        raise InputError(f"{file}: the extension must be one of {', '.join(suffixes)}")
    data = file.read()
    with _blaming(file), np.errstate(all="ignore"):
        match file.suffix:
            case ".obj":
                return parse_obj(data)
            case ".off":
                return parse_off(data)
            case ".ply":
                return parse_ply(data)
            case ".stl":
                return parse_stl(data)
            case ".xyz":
                return parse_xyz(data), _NO_FACES
            case ".npy":
                return parse_npy(data), _NO_FACES
            case ".npz":
                return parse_npz(file, data)
            case _:
                return parse_gltf(file, data)


@contextlib.contextmanager
def _blaming(file: StoredFile) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # on damaged files, decoders fail in every way there is
        cause = " ".join(str(error).split())[:200]
        if type(error) is not ValueError:
            cause = f"is not a valid {file.suffix[1:].upper()} file ({type(error).__name__}: {cause})"
        raise InputError(f"{file}: {cause}") from error


def _mesh(vertices: np.ndarray, faces: np.ndarray) -> trimesh.Trimesh:
    """Drops the vertices that no face uses, which would widen the bounding box."""
    used = np.zeros(len(vertices), bool)
    used[faces] = True
    # Processing would merge vertices within a fixed distance, which depends on the unit.
    return trimesh.Trimesh(vertices[used, :3], (np.cumsum(used) - 1)[faces], process=False)


def _has_area(triangles: np.ndarray) -> bool:
    spans = triangles[:, 1:] - triangles[:, :1]
    spans /= np.abs(spans).max() or 1
    return bool(np.cross(spans[:, 0], spans[:, 1]).any())
