import jax
import numpy as np
import pytest
from scipy.spatial import cKDTree

from sketchzoo import losses
from sketchzoo.losses import neighbours


def sphere(n, seed):
    points = np.random.default_rng(seed).normal(size=(n, 3))
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32)


def assert_nearest(queries, targets, indices):
    found = np.linalg.norm(queries.astype(float) - targets[indices], axis=1)
    np.testing.assert_allclose(found, cKDTree(targets).query(queries)[0], rtol=3e-7)


@pytest.mark.parametrize(
    ("n", "m"),
    [(1, 300), (128, 129), (2048, 100_000), pytest.param(200_003, 300_007, marks=pytest.mark.slow)],
)
def test_every_neighbour_is_the_true_one(n, m):
    a, b = sphere(n, 0) * np.float32([1.1, 0.9, 1]), sphere(m, 1)
    forward, backward = losses.nearest_both_ways(a, b)
    assert_nearest(a, b, forward.indices)
    assert_nearest(b, a, backward.indices)


def test_near_ties_pick_the_true_neighbour():
    # From the centre of a sphere, all distances agree to five digits.
    a, b = sphere(128, 0) * np.float32(1e-5), sphere(129, 1)
    assert_nearest(a, b, losses.nearest_both_ways(a, b)[0].indices)


def test_the_exhaustive_search_in_several_chunks(monkeypatch):
    monkeypatch.setattr(neighbours, "PAIRS_AT_ONCE", 100)
    a, b = sphere(17, 0), sphere(29, 1)
    forward, backward = jax.jit(neighbours.exhaustive_search)(a, b)
    assert_nearest(a, b, forward)
    assert_nearest(b, a, backward)


def test_padding_is_never_a_neighbour():
    a, b = sphere(131, 0), sphere(257, 1)
    keep = np.arange(257) % 3 == 1
    b[~keep] = np.resize(a, b[~keep].shape)
    indices = np.asarray(losses.nearest_indices(a, b, keep))
    assert keep[indices].all()
    assert_nearest(a, b[keep], indices // 3)


@pytest.mark.slow
def test_float64_clouds_far_from_the_origin():
    a, b = sphere(131, 0).astype(float), sphere(131, 1).astype(float)
    with jax.enable_x64():
        distances = np.asarray(losses.nearest(a + 1e9, b + 1e9).distances)
        emd = float(losses.emd(a + 1e9, b + 1e9))
    np.testing.assert_allclose(distances, cKDTree(b).query(a)[0], atol=1e-6)
    assert emd == pytest.approx(float(losses.emd(a, b)), rel=1e-3)


@pytest.mark.slow
def test_memory_grows_with_the_clouds_and_not_their_product():
    cloud = jax.ShapeDtypeStruct((100_000, 3), np.float32)
    compiled = jax.jit(jax.grad(losses.chamfer)).lower(cloud, cloud).compile()
    assert compiled.memory_analysis().temp_size_in_bytes < 50e6


@pytest.mark.parametrize(
    ("shape", "mask"), [((3, 17), None), ((3,), None), ((0, 3), None), ((5, 3), np.ones(4))]
)
def test_wrong_shapes_are_refused(shape, mask):
    with pytest.raises(AssertionError, match=r"A cloud|A mask"):
        losses.nearest(np.zeros(shape), sphere(5, 0), mask)
