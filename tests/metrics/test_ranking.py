import math

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from sketchzoo import metrics


def test_a_worked_example():
    relevant = np.isin(np.arange(1, 51), (2, 3, 6, 40))
    scores = metrics.ranking_scores(relevant)
    precision, recall = 3 / 32, 3 / 4
    gain, best = 1 + sum(1 / math.log2(rank) for rank in (3, 6, 40)), 2 + 1 / math.log2(3) + 1 / 2
    average = (1 / 2 + 2 / 3 + 3 / 6 + 4 / 40) / 4
    expected = (0, 2 / 4, 3 / 4, 2 / (1 / precision + 1 / recall), gain / best, average)
    assert list(map(float, scores)) == pytest.approx(expected)
    curve = metrics.precision_at(relevant, np.array([0.25, 0.5, 0.75, 0.8, 1]))
    np.testing.assert_allclose(curve, [2 / 3, 2 / 3, 1 / 2, 0.1, 0.1], rtol=1e-6)


def test_average_precision_is_scikit_learns_and_a_perfect_ranking_scores_one():
    relevant = np.random.default_rng(0).random((20, 60)) < 0.2
    expected = [average_precision_score(row, -np.arange(60)) for row in relevant]
    np.testing.assert_allclose(metrics.ranking_scores(relevant).average_precision, expected, rtol=1e-5)
    np.testing.assert_allclose(metrics.ranking_scores(np.arange(60) < 32), 1, rtol=1e-6)
