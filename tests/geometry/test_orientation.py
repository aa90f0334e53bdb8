import itertools

import numpy as np
import pytest
import trimesh
from mesh_files import CANONICAL_WEDGE, WEDGE, WEDGE_FACES

from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.orientation import normalize

AXES = {"+x": (1, 0, 0), "-x": (-1, 0, 0), "y": (0, 1, 0), "-Y": (0, -1, 0), "Z": (0, 0, 1), "-z": (0, 0, -1)}


def test_all_24_poses_come_back_unmirrored():
    for up, front in itertools.product(AXES, AXES):
        if not np.dot(AXES[up], AXES[front]):
            posed = WEDGE @ [np.cross(AXES[up], AXES[front]), AXES[up], AXES[front]]
            mesh = normalize(trimesh.Trimesh(posed, WEDGE_FACES), up, front)
            np.testing.assert_allclose(mesh.vertices, CANONICAL_WEDGE, atol=1e-12)


@pytest.mark.parametrize(("unit", "offset"), [(1e-12, 0), (1e12, 0), (1, 1e12)])
def test_unit_offset_and_stray_vertices_do_not_matter(unit, offset):
    vertices = np.vstack([WEDGE, [[50, 50, 50]]]) * unit + offset
    mesh = trimesh.Trimesh(vertices.copy(), WEDGE_FACES, process=False)
    np.testing.assert_allclose(normalize(mesh).vertices[:4], CANONICAL_WEDGE, atol=1e-12)
    np.testing.assert_array_equal(mesh.vertices, vertices)


@pytest.mark.parametrize(("up", "front", "cause"), [("z", "-z", "parallel"), ("up", "z", "'up' is not one")])
def test_bad_axes(up, front, cause):
    with pytest.raises(InputError, match=cause):
        normalize(trimesh.creation.box(), up, front)
