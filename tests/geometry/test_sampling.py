import numpy as np
import pytest
import trimesh

from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.sampling import sample_surface

SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)
HALVES = np.array([[0, 1, 2], [0, 2, 3]])


def sample(mesh, count=20_000, seed=0):
    return sample_surface(mesh, count, np.random.default_rng(seed))


def test_points_are_uniform_by_area_in_any_prefix():
    points, normals = sample(trimesh.creation.box((1, 2, 4)), 40_001)
    assert points.shape == normals.shape == (40_001, 3) and points.dtype == normals.dtype == np.float32
    on_side = np.isclose(np.abs(points), [0.5, 1, 2], atol=1e-6)
    assert on_side.any(axis=1).all()
    np.testing.assert_allclose(on_side[:8000].mean(axis=0), np.array([8, 4, 2]) / 14, atol=0.02)
    cells = np.histogram2d(*points[on_side[:, 0], 1:].T, bins=3)[0]
    np.testing.assert_allclose(cells, cells.mean(), rtol=0.08)


@pytest.mark.parametrize(
    "extra", [HALVES[:, ::-1], np.array([[1, 0, 3], [1, 3, 2]]), np.tile(HALVES, (5, 1)), HALVES[:1]]
)
@pytest.mark.parametrize("angle", [0, 0.7])
def test_faces_that_lie_on_each_other_count_once(extra, angle):
    turn = trimesh.transformations.rotation_matrix(angle, [1, 2, 3])[:3, :3]
    vertices = np.vstack([SQUARE, SQUARE, SQUARE + np.array([2, 0, 0])]) @ turn
    mesh = trimesh.Trimesh(vertices.round(6), np.vstack([HALVES, extra + 4, HALVES + 8]), process=False)
    x, y, _ = (sample(mesh)[0] @ turn.T).T
    assert (x < 1.5).mean() == pytest.approx(1 / 2, abs=0.015)
    assert (x < y).mean() == pytest.approx(1 / 4, abs=0.015)


@pytest.mark.parametrize("damage", ["flipped", "mixed", "doubled", "holed"])
def test_normals_point_outward_whatever_the_winding(damage):
    torus = trimesh.creation.torus(30, 10)
    mixed = np.where(
        np.random.default_rng(0).random((len(torus.faces), 1)) < 0.5, torus.faces, torus.faces[:, ::-1]
    )
    faces = {
        "flipped": torus.faces[:, ::-1],
        "mixed": mixed,
        "doubled": np.vstack([mixed, mixed[:, ::-1]]),
        "holed": mixed[np.arange(len(mixed)) % 50 > 0],
    }[damage]
    points, normals = sample(trimesh.Trimesh(torus.vertices + 500, faces, process=False), 3000)
    points -= 500
    outward = trimesh.util.unitize(points - 30 * trimesh.util.unitize(points * [1, 1, 0]))
    assert np.sum(normals * outward, axis=1).min() > 0.9
    np.testing.assert_allclose(np.linalg.norm(normals, axis=1), 1, atol=1e-6)


def test_open_sheet_keeps_its_winding():
    np.testing.assert_array_equal(sample(trimesh.Trimesh(SQUARE, HALVES[:, ::-1]), 50)[1], [[0, 0, -1]] * 50)


def test_seed_fixes_the_points():
    box = trimesh.creation.box()
    np.testing.assert_array_equal(sample(box, 17), sample(box, 17))
    assert not np.array_equal(sample(box, 17), sample(box, 17, seed=1))


@pytest.mark.parametrize("scale", [0, (1, 0, 0), np.nan])
def test_mesh_without_area(scale):
    with pytest.raises(InputError, match="no surface"):
        sample(trimesh.Trimesh(SQUARE * scale, HALVES, process=False))
