"""Meshes and point clouds from files."""

import io
from pathlib import Path

import trimesh

from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.files import StoredFile

MESH_SUFFIXES = (".glb", ".gltf", ".obj", ".off", ".ply", ".stl")
SHAPE_SUFFIXES = (*MESH_SUFFIXES, ".npy", ".npz", ".xyz")


def load_mesh(path: str | Path | StoredFile) -> trimesh.Trimesh:
    """One triangle mesh in the file's own units, with a scene's transforms applied."""
    shape = load_shape(path)
    if not isinstance(shape, trimesh.Trimesh) or not len(shape.faces):
        raise InputError(f"{path}: has no faces")
    return shape


def load_shape(path: str | Path | StoredFile) -> trimesh.Trimesh | trimesh.PointCloud:
    """A mesh or a point cloud, which may be empty or hold NaN."""
    file = path if isinstance(path, StoredFile) else StoredFile(Path(path))
    data = file.read()
    try:
        scene = trimesh.load_scene(io.BytesIO(data), file.suffix[1:], process=False, skip_materials=True)
        shape = scene.to_geometry()
    except Exception as error:
        raise InputError(f"{file}: cannot be read ({error})") from error
    assert isinstance(shape, trimesh.Trimesh | trimesh.PointCloud)
    return shape


def mesh_digest(file: StoredFile) -> str:
    """A hash of the file."""
    return file.digest()
