import jax
import numpy as np
import pytest
import trimesh

from sketchzoo.zoo.mesh_fit import measure_fit, sample_faces
from sketchzoo.zoo.templates import Template, sphere


def as_mesh(template):
    return trimesh.Trimesh(template.vertices, template.faces, process=False)


def test_the_templates_have_the_originals_sizes_and_are_closed_and_face_outward():
    coarse = sphere(156)
    templates = (coarse, coarse.subdivided, coarse.subdivided.subdivided, sphere(2562))
    assert [len(template.vertices) for template in templates] == [156, 618, 2466, 2562]
    assert len(coarse.edges) == 462 and len(sphere(2562).faces) == 5120
    for mesh in map(as_mesh, templates):
        assert mesh.is_volume and mesh.euler_number == 2
        assert mesh.volume == pytest.approx(4 / 3 * np.pi, rel=0.05)


def test_the_tables_agree_with_trimesh():
    template = sphere(17).subdivided
    mesh = as_mesh(template)
    ours = zip(template.edges.tolist(), np.sort(template.edge_faces).tolist(), strict=True)
    theirs = zip(mesh.face_adjacency_edges.tolist(), np.sort(mesh.face_adjacency).tolist(), strict=True)
    assert sorted(ours) == sorted(theirs)
    for vertex, real in enumerate(template.is_neighbour):
        assert set(template.neighbours[vertex, real]) == set(mesh.vertex_neighbors[vertex])
        assert set(template.neighbour_faces[vertex, real, 0]) == set(mesh.vertex_faces[vertex]) - {-1}


def test_weighted_samples_have_the_moments_of_the_surface():
    box = trimesh.creation.box((1, 2, 4))
    keys = jax.random.split(jax.random.key(0), 1)
    (points,), (areas,) = sample_faces(box.vertices[None], Template(box.vertices, box.faces), 60_000, keys)
    theirs = trimesh.sample.sample_surface(box, 60_000, seed=0)[0]
    np.testing.assert_allclose(np.average(points**2, 0, areas), (theirs**2).mean(axis=0), rtol=0.02)


def test_pruned_faces_count_for_nothing():
    """Two unit triangles, 1 and 3 above a patch of true points."""
    triangle = np.array([[0.0, 0, 0], [1, 0, 0], [0, 1, 0]])
    vertices = np.vstack([triangle + np.array([0, 0, height]) for height in (1, 3)])
    template = Template(vertices, np.array([[0, 1, 2], [0, 2, 1], [3, 4, 5], [3, 5, 4]]))
    grid = np.array([(x, y, 0) for x in range(11) for y in range(11 - x)]) / 10
    kept = np.array([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 1, 1]], bool)
    batch = {"points": np.stack([grid] * 3), "key": jax.random.split(jax.random.key(0), 3)}
    batch["normals"] = np.broadcast_to([0.0, 0, 1], batch["points"].shape)
    fit = jax.jit(lambda x: measure_fit(x, template, batch, 400, kept))(np.stack([vertices] * 3))
    np.testing.assert_allclose([fit.to_truth, fit.from_truth], [[1, 9, 5], [1, 9, 1]], atol=0.01)
    np.testing.assert_allclose([fit.edge, fit.normal], [[4 / 3] * 3, [0] * 3], atol=1e-6)
