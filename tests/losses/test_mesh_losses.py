import numpy as np
import pytest
import trimesh
from jax import grad

from sketchzoo import losses


@pytest.fixture(scope="module")
def mesh():
    """Lumpy, so that no two edges or angles are alike."""
    ball = trimesh.creation.icosphere(1)
    noise = np.random.default_rng(0).normal(0, 0.1, ball.vertices.shape)
    return trimesh.Trimesh(ball.vertices + noise, ball.faces, process=False)


def test_the_edge_loss_is_the_mean_over_the_edges_that_are_left(mesh):
    squares = mesh.edges_unique_length**2
    masks = np.stack([squares > 0, squares > 0.4, squares < 0])
    found = losses.edge_loss(np.stack([mesh.vertices] * 3), mesh.edges_unique, masks)
    np.testing.assert_allclose(found, [squares.mean(), squares[squares > 0.4].mean(), 0], rtol=1e-5)


def test_the_normal_loss_takes_each_edge_from_both_ends(mesh):
    points, normals = mesh.vertices, mesh.vertex_normals
    cosines = [abs(normals[a] @ trimesh.unitize(points[b] - points[a])) for a, b in mesh.edges]
    assert losses.normal_loss(points, normals, mesh.edges_unique) == pytest.approx(np.mean(cosines), rel=1e-5)


def test_the_laplacian_loss_compares_each_vertex_with_its_true_neighbours(mesh):
    rings, after = mesh.vertex_neighbors, mesh.vertices**2
    table = np.array([[*ring, *[vertex] * (7 - len(ring))] for vertex, ring in enumerate(rings)])
    old, new = (x - [x[ring].mean(axis=0) for ring in rings] for x in (mesh.vertices, after))
    expected = ((new - old) ** 2).sum(axis=1).mean()
    assert losses.laplacian_loss(mesh.vertices, after, table) == pytest.approx(expected, rel=1e-5)


def test_the_smoothness_loss_sums_over_the_dihedral_angles(mesh):
    terms = (1 + np.cos(np.pi - mesh.face_adjacency_angles)) ** 2
    for mask, expected in ((None, terms.sum()), (terms < 0.01, terms[terms < 0.01].sum())):
        found = losses.smoothness_loss(mesh.vertices, mesh.faces, mesh.face_adjacency, mask)
        assert found == pytest.approx(expected, rel=1e-4)


def test_the_boundary_loss_is_zero_on_a_line_and_two_at_a_right_angle():
    points = np.array([[0.0, 0, 0], [1, 0, 0], [4, 0, 0], [4, 5, 0]])
    ends = np.array([[0, 0], [0, 2], [1, 3], [0, 0]])
    masks = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [0, 1, 1, 0], [0, 0, 0, 0]], bool)
    np.testing.assert_allclose(losses.boundary_loss(points, ends, masks), [0, 2, 1, 0], atol=1e-6)


def test_a_collapsed_mesh_has_finite_gradients(mesh):
    def total(points):
        ends = np.zeros((len(points), 2), int)
        return (
            losses.normal_loss(points, mesh.vertex_normals, mesh.edges_unique)
            + losses.smoothness_loss(points, mesh.faces, mesh.face_adjacency)
            + losses.boundary_loss(points, ends, ends[:, 0] == 0)
        )

    assert np.isfinite(grad(total)(np.zeros(mesh.vertices.shape))).all()
