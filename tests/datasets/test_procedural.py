"""Generated shapes are sound solids in the canonical frame, all in one piece, and varied."""

import pickle

import numpy as np
import pytest
import trimesh
from scipy.sparse.csgraph import connected_components

from sketchzoo.datasets.procedural import CATEGORIES, generate, generation, procedural_sources
from sketchzoo.datasets.procedural.primitives import assemble
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.rays import RayCaster


def piece_count(parts):
    """Two solids touch if an edge of one passes through a face of the other, or lies inside it."""
    meshes = [assemble([part]) for part in parts]
    bounds = np.array([mesh.bounds for mesh in meshes])
    edges = [np.asarray(mesh.vertices)[mesh.edges] for mesh in meshes]
    touches = np.zeros((len(parts), len(parts)), bool)
    for one, mesh in enumerate(meshes):
        caster = RayCaster(mesh.vertices, mesh.faces)
        is_near = ((bounds[:, 0] <= bounds[one, 1]) & (bounds[:, 1] >= bounds[one, 0])).all(axis=1)
        for other in np.flatnonzero(is_near):
            starts, ends = edges[other][:, 0], edges[other][:, 1]
            is_enclosed = caster.is_blocked(starts[0], np.vstack([np.eye(3), -np.eye(3)])).all()
            touches[one, other] = is_enclosed or caster.is_blocked(starts, ends - starts, 1.0).any()
    return connected_components(touches, directed=False)[0]


def test_the_piece_count_notices_a_loose_part():
    parts = generation.generate_parts("chair", 0)
    assert piece_count([*parts, parts[0] + 2]) == 2


@pytest.mark.parametrize("category", CATEGORIES)
def test_nothing_floats(category):
    assert [i for i in range(80) if piece_count(generation.generate_parts(category, i)) != 1] == []


@pytest.mark.parametrize("category", CATEGORIES)
def test_shapes_are_small_closed_and_canonical(category):
    for index in range(150):
        mesh = generate(category, index, seed=3)
        assert mesh.extents.max() == pytest.approx(1)
        np.testing.assert_allclose(mesh.bounds.mean(axis=0), 0, atol=1e-9)
        assert mesh.is_volume, index
        assert 50 < len(mesh.faces) < 8000


@pytest.mark.parametrize("category", CATEGORIES)
def test_topology_varies(category):
    shapes = [generation.generate_parts(category, index) for index in range(100)]
    assert len({len(parts) for parts in shapes}) > 12
    assert len({tuple(part.shape for part in parts) for parts in shapes}) > 60


def highest_points(category):
    meshes = [generate(category, index) for index in range(100)]
    return np.array([mesh.vertices[mesh.vertices[:, 1].argmax()] for mesh in meshes])


@pytest.mark.parametrize("category", ["chair", "airplane"])
def test_backs_and_fins_are_at_the_rear(category):
    assert np.mean(highest_points(category)[:, 2] < -0.1) > 0.8


def test_chairs_have_the_proportions_of_real_ones():
    """A dining chair is about 0.5 m wide, 0.55 m deep and 0.88 m high."""
    width, height, depth = np.array([generate("chair", index).extents for index in range(200)]).T
    assert 0.55 < np.median(width / height) < 0.7
    assert 0.6 < np.median(depth / height) < 0.75


def test_a_shape_follows_from_its_category_index_and_seed_alone():
    first = generate("lamp", 7, seed=1)
    others = [generate("lamp", 8, seed=1), generate("lamp", 7, seed=2), generate("chair", 7, seed=1)]
    np.testing.assert_array_equal(generate("lamp", 7, seed=1).vertices, first.vertices)
    assert not any(np.array_equal(other.vertices, first.vertices) for other in others)


def test_sources_are_distinct_and_survive_pickling():
    sources = [s for name in CATEGORIES for seed in (1, 11) for s in procedural_sources(name, 12, seed)]
    for key in (lambda s: s.id, lambda s: s.identity(), lambda s: s.digest()):
        assert len(set(map(key, sources))) == len(sources)
    copy = pickle.loads(pickle.dumps(procedural_sources("airplane", 6, seed=4)[5]))
    np.testing.assert_array_equal(copy.load().vertices, generate("airplane", 5, seed=4).vertices)


def test_the_digest_follows_the_generator_and_the_identity_does_not(monkeypatch):
    [source] = procedural_sources("chair", 1)
    digest, identity = source.digest(), source.identity()
    monkeypatch.setattr(generation, "generate", lambda *_: trimesh.creation.box())
    assert source.digest() != digest
    assert source.identity() == identity


def test_mistakes_are_named():
    with pytest.raises(InputError, match=r"'sofa'.*chair, lamp, airplane"):
        procedural_sources("sofa", 0)
    with pytest.raises(InputError, match="'sofa'"):
        generate("sofa", 0)
    with pytest.raises(InputError, match="-1"):
        procedural_sources("chair", -1)
