import os

import numpy as np
import pytest
import trimesh
from mesh_files import WEDGE, WEDGE_FACES, write

from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.writing import check_format, save_shape


@pytest.mark.parametrize("name", ["a.glb", "a.OBJ", "new folder/é.Ply", "a.stl"])
def test_mesh_is_upright_for_its_formats_viewers(tmp_path, name):
    mesh = trimesh.Trimesh(WEDGE, WEDGE_FACES)
    save_shape(mesh, tmp_path / name)
    z_up = np.array([[0, 0, 0], [1, 0, 0], [0, 0, 3], [0, -2, 0]])
    expected = z_up if name.endswith(".stl") else WEDGE
    np.testing.assert_allclose(trimesh.load_mesh(tmp_path / name).triangles, expected[WEDGE_FACES])
    np.testing.assert_array_equal(mesh.vertices, WEDGE)


@pytest.mark.parametrize("name", ["a.glb", "a.obj", "a.ply"])
def test_points(tmp_path, name):
    save_shape(trimesh.PointCloud(WEDGE), tmp_path / name)
    (cloud,) = trimesh.load_scene(tmp_path / name).geometry.values()
    np.testing.assert_allclose(cloud.vertices, WEDGE)


def test_formats_are_checked_up_front():
    check_format("a.STL", points=False)
    with pytest.raises(InputError, match="cannot hold a point cloud"):
        check_format("a.STL", points=True)
    with pytest.raises(InputError, match=r"a\.fbx: .*\.glb"):
        check_format("a.fbx", points=False)


def test_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = write(tmp_path / "a.obj", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        save_shape(trimesh.creation.box(), path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"
