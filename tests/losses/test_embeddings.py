import math

import jax
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from sketchzoo import losses

# Cosines: 0.6 between A and B, 0.8 between A and C, and 0.96 between B and C.
EMBEDDINGS = np.array([[2.0, 0], [3, 4], [0.4, 0.3]], np.float32)
DISTANCES = np.array([[0, 1, 2], [1, 0, 3], [2, 3, 0]], np.float32)


def share(first, second):
    return first / (first + second)


def test_equations_2_to_4_on_a_worked_example():
    e = math.exp
    targets = [share(e(-1 / 2), e(-4 / 2)), share(e(-1 / 8), e(-9 / 8)), share(e(-4 / 32), e(-9 / 32))]
    predicted = [share(0.36, 0.64), share(0.36, 0.9216), share(0.64, 0.9216)]
    expected = 2 * np.abs(np.subtract(targets, predicted))  # the other candidate misses by as much
    assert expected[0] == pytest.approx(0.91515, abs=1e-5)
    np.testing.assert_allclose(losses.regression(EMBEDDINGS, DISTANCES, np.array([1, 2, 4])), expected, 1e-5)


def test_the_released_form_on_a_worked_example():
    e = math.exp
    targets = [share(e(-1), e(-2)), share(e(-1), e(-3)), share(e(-2), e(-3))]
    predicted = [share(0.6, 0.8), share(0.6, 0.96), share(0.8, 0.96)]
    values = losses.regression(EMBEDDINGS, DISTANCES, 0.5, form="released")
    np.testing.assert_allclose(values, np.abs(np.subtract(targets, predicted)), 1e-5)


def test_two_views_of_a_shape_are_drawn_together():
    distances = np.array([[0, 0, 1], [0, 0, 1], [1, 1, 0]], np.float32)
    apart, together = np.array([[1.0, 0], [0, 1], [1, 1]]), np.array([[1.0, 0], [1, 0], [0.01, 1]])
    assert losses.regression(together, distances, 0.1).max() < 1e-3
    assert losses.regression(apart, distances, 0.1)[:2].tolist() == pytest.approx([2, 2])


@pytest.mark.parametrize("form", ["paper", "released"])
@pytest.mark.parametrize(
    "embeddings", [np.zeros((3, 3)), np.eye(3), np.ones((3, 3)), np.array([[1.0, 0], [1, 1], [-1, 1]])]
)
@pytest.mark.parametrize(("scale", "sigma"), [(0, 0.0), (1, 0.0), (1e3, 1e-3), (1, 1.0)])
def test_gradients_stay_finite(form, embeddings, scale, sigma):
    loss = jax.value_and_grad(lambda x: losses.regression(x, scale * DISTANCES, sigma, form=form).mean())
    assert all(np.isfinite(part).all() for part in loss(embeddings.astype(np.float32)))


def test_pairwise_chamfer_matches_scipy():
    clouds = np.random.default_rng(0).normal(size=(4, 20, 3)).astype(np.float32)
    squares = [[cdist(a, b, "sqeuclidean") for b in clouds] for a in clouds]
    expected = np.min(squares, axis=2).mean(-1) + np.min(squares, axis=3).mean(-1)
    np.testing.assert_allclose(losses.pairwise_chamfer(clouds), expected, rtol=1e-5)
