"""Meshes and point clouds to files."""

from pathlib import Path

import trimesh

from sketchzoo.geometry.errors import InputError

OUTPUT_SUFFIXES = (".glb", ".obj", ".ply", ".stl")


def check_format(path: str | Path, points: bool) -> None:
    """Raises an InputError unless the extension of `path` can hold a mesh, or `points`."""
    suffix = Path(path).suffix.lower()
    if suffix not in OUTPUT_SUFFIXES:
        raise InputError(f"{path}: the extension must be one of {', '.join(OUTPUT_SUFFIXES)}")
    if points and suffix == ".stl":
        raise InputError(f"{path}: STL cannot hold a point cloud; use .ply, .glb or .obj")


def save_shape(shape: trimesh.Trimesh | trimesh.PointCloud, path: str | Path) -> None:
    """Writes the format that the extension names."""
    check_format(path, isinstance(shape, trimesh.PointCloud))
    shape.export(path, file_type=Path(path).suffix.lower()[1:])
