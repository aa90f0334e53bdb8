import jax
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from sketchzoo import metrics
from sketchzoo.losses import auction


def exact_emd(a, b):
    distances = cdist(a, b)
    return distances[linear_sum_assignment(distances)].mean()


def clouds(n):
    return np.random.default_rng(n).uniform(-1, 1, size=(2, n, 3)).astype(np.float32)


def assert_certified(a, b, tolerance=1e-3):
    matching, exact = metrics.match(a, b, tolerance=tolerance), exact_emd(a, b)
    assert sorted(matching.partners.tolist()) == list(range(len(a)))
    paired = np.linalg.norm(a.astype(float) - b[matching.partners], axis=1).mean()
    np.testing.assert_allclose(matching.distance, paired, rtol=2e-6)
    assert matching.lower_bound <= exact * (1 + 2e-6)
    assert paired <= exact * (1 + tolerance)
    assert matching.converged


@pytest.mark.parametrize("n", [1, 20, 531])
def test_the_optimum_lies_between_the_bound_and_the_distance(hard_pair, n):
    assert_certified(*hard_pair(n, n))


@pytest.mark.parametrize("tolerance", [0.5, 1e-2, 1e-5])
def test_the_tolerance_is_met(tolerance):
    assert_certified(*clouds(531), tolerance)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_scales_whose_squares_leave_float32(scale):
    assert_certified(*clouds(20) * np.float32(scale))


@pytest.mark.parametrize("noise", [0, 1e-5])
def test_a_shuffled_copy_is_found(noise):
    a, jitter = clouds(531)
    assert_certified(a, np.random.default_rng(0).permutation(a + noise * jitter))


def test_an_unreachable_tolerance_ends_and_says_so():
    a, b = clouds(531)
    matching = metrics.match(a, b, tolerance=0.0)
    assert matching.distance == pytest.approx(exact_emd(a, b), rel=1e-5)
    assert not matching.converged


def test_a_shift_scores_its_length():
    a, _ = clouds(531)
    assert metrics.emd(a, a + np.float32([0.1, 0, 0])) == pytest.approx(0.1, rel=1e-3)


def test_unequal_counts_are_refused():
    with pytest.raises(ValueError, match="20 and 21"):
        metrics.emd(clouds(20)[0], clouds(21)[0])


def test_a_padded_batch_keeps_failures_apart():
    a, b = np.repeat(clouds(29)[:, None], 5, axis=1)
    a_mask, b_mask = np.tile(np.arange(29) < 17, (5, 1)), np.tile(np.arange(29) >= 12, (5, 1))
    a[~a_mask] = b[~b_mask] = np.nan
    a[1, 0, 0], b[2, 20, 1], a_mask[3, 0], a_mask[4], b_mask[4] = np.nan, np.inf, False, False, False
    matching = metrics.match(a, b, a_mask, b_mask)
    assert matching.distance[0] == pytest.approx(exact_emd(a[0, :17], b[0, 12:]), rel=1e-3)
    assert sorted(matching.partners[0, :17].tolist()) == list(range(12, 29))
    assert np.isnan(matching.distance[1:]).all() and np.isnan(matching.lower_bound[1:]).all()
    assert matching.converged.tolist() == [True, False, False, False, False]


@jax.jit
def solve_as_an_accelerator_would(a, b, count):
    return auction.solve(a, b, count, np.float32(1e-3), auction.bid_together)


@pytest.mark.parametrize("count", [1, 17, 300])
def test_the_accelerators_auction(hard_pair, count):
    pair = np.stack(hard_pair(300, 300)).astype(float)
    pair -= pair[0, 0]
    a, b = (pair / (np.abs(pair).max() or 1)).astype(np.float32)
    partners, bound = solve_as_an_accelerator_would(a, b, count)
    partners, exact = np.asarray(partners)[:count], exact_emd(a[:count], b[:count])
    assert sorted(partners) == list(range(count))
    assert bound - 1e-6 <= exact
    assert np.linalg.norm(a[:count] - b[partners], axis=1).mean() <= exact * 1.001 + 1e-6
