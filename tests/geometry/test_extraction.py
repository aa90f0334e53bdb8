import jax
import jax.numpy as jnp
import numpy as np
import pytest

from sketchzoo.geometry.extraction import extract_surface
from sketchzoo.geometry.refinement import refine_surface


def ball(points, centre=(0.1, -0.05, 0.02), radius=0.3):
    return radius - np.linalg.norm(points - centre, axis=-1)


def ball_with_needle(points):
    """The needle is thinner than a coarse cell, and lies between the coarse grid's points."""
    needle = np.minimum(0.012 - np.hypot(points[:, 0] - 0.017, points[:, 2] - 0.017), 0.5 - abs(points[:, 1]))
    return np.maximum(ball(points, radius=0.2), needle)


def test_a_ball_comes_out_closed_in_place_and_facing_outward():
    mesh = extract_surface(ball)
    assert mesh.is_watertight and mesh.volume == pytest.approx(4 / 3 * np.pi * 0.3**3, rel=2e-3)
    assert np.abs(ball(mesh.vertices)).max() < 1e-4


def test_refining_gives_the_dense_grids_surface_from_a_tenth_of_the_points():
    counts = []
    refined = extract_surface(lambda points: counts.append(len(points)) or ball_with_needle(points), 32, 2)
    dense = extract_surface(ball_with_needle, 128, 0)
    np.testing.assert_array_equal(refined.faces, dense.faces)
    np.testing.assert_allclose(refined.vertices, dense.vertices, atol=1e-6)
    assert refined.extents[1] > 0.99 and sum(counts) < 129**3 / 10


@pytest.mark.parametrize("value", [-1.0, np.nan])
def test_a_field_with_no_inside_gives_an_empty_mesh(value):
    assert extract_surface(lambda points: np.full(len(points), value), 4, 1).is_empty


def test_an_inside_that_meets_the_walls_is_closed_there():
    mesh = extract_surface(lambda points: -points[:, 1], 8, 1)
    assert mesh.is_watertight and mesh.volume == pytest.approx(1.1 * 0.55 * 1.1, rel=0.01)
    assert mesh.area_faces.min() > 0


def test_refinement_moves_a_rough_mesh_toward_the_true_surface():
    rough = extract_surface(lambda points: ball(points, 0), 24, 0)
    rough.vertices += np.random.default_rng(0).normal(0, 0.003, rough.vertices.shape)
    logits = jax.tree_util.Partial(lambda points: 100 * (0.3 - jnp.sqrt(jnp.sum(points**2, -1))))
    refined = refine_surface(rough, logits, threshold=0.5)

    def errors(mesh):
        centres = mesh.triangles_center
        alignment = np.sum(mesh.face_normals * centres, -1) / np.linalg.norm(centres, axis=-1)
        return np.array([np.abs(ball(centres, 0)).mean(), 1 - np.average(alignment, weights=mesh.area_faces)])

    assert (errors(refined) < 0.7 * errors(rough)).all()
