"""Clusters, styles and the tensor, on vectors whose structure is planted."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from sketchzoo.retrieval import Clusters, cluster
from sketchzoo.retrieval.content import likeness
from sketchzoo.retrieval.descriptors import unit_rows
from sketchzoo.retrieval.history import History
from sketchzoo.retrieval.styles import sketching_styles, user_clusters, user_similarity
from sketchzoo.retrieval.tensor import fit_tensor, observed_cells


def around(labels, spread=0.03):
    """Unit vectors near one axis for each label."""
    return unit_rows(np.eye(16)[labels] + np.random.default_rng(0).normal(0, spread, (len(labels), 16)))


@pytest.mark.parametrize(("count", "size"), [(3, 30), (9, 120), (5, 5000)])
def test_the_number_of_clusters_is_learned(count, size):
    truth = np.arange(size) % count
    labels, exemplars = cluster(around(truth))
    assert adjusted_rand_score(truth, labels) == 1 and labels[exemplars].tolist() == list(range(count))


@pytest.mark.parametrize("size", [1, 2, 7])
def test_equal_items_make_one_cluster(size):
    labels, exemplars = cluster(unit_rows(np.ones((size, 4))))
    assert not labels.any() and len(exemplars) == 1


def test_styles_are_learned_within_each_model_cluster():
    groups, hands = np.repeat([0, 4], 24), np.append(np.arange(24) % 3, np.arange(24) % 4)
    styles = sketching_styles(around(hands)[:, None], groups)
    assert adjusted_rand_score(10 * groups + hands, styles.labels) == 1
    assert groups[styles.exemplars].tolist() == [0] * 3 + [4] * 4


def test_a_model_that_everyone_draws_alike_says_little_about_users():
    users, groups = np.tile(np.arange(9), 6), np.arange(6).repeat(9)
    hands = np.where(groups == 0, users % 3, 15)  # five simple models, and one that shows three schools
    similarity = user_similarity(users, around(hands, 0.01)[:, None], groups)
    assert similarity[0, 3] > 0.95 and similarity[0, 1] < 0.05  # an even mean would give five sixths
    assert adjusted_rand_score(np.arange(9) % 3, user_clusters(similarity).labels) == 1


def test_queries_are_compared_on_the_views_that_they_share():
    x, y, none = np.array([1.0, 0]), np.array([0.6, 0.8]), np.zeros(2)
    queries = np.array([[x, x, none], [x, y, y], [none, none, y]])
    np.testing.assert_allclose(likeness(queries[:1], queries), [[1, 0.8, 0.6]])


def test_the_tensor_holds_every_choice_and_zeros_elsewhere():
    choices = np.array([[0, 0, 0], [0, 0, 0], [0, 0, 0], [1, 1, 2], [1, 0, 0]])
    cells = observed_cells(choices, (2, 2, 3))
    values = dict(zip(map(tuple, cells.indices.tolist()), cells.values.tolist(), strict=True))
    assert {cell: value for cell, value in values.items() if value} == {
        (0, 0, 0): 0.75,
        (1, 0, 0): 0.5,
        (1, 1, 2): 0.5,
    }
    assert len(values) == len(cells.values) > 3


@pytest.mark.parametrize("most_users", [200, 0])
def test_one_sketch_means_different_models_from_different_hands(most_users):
    # Two schools draw models 0 and 1 the other way round, and agree on 2 and 3.
    users, models = np.arange(8).repeat(12), np.tile(np.arange(4), 24)
    sketches = around(np.where(models < 2, models ^ (users % 2), models))[:, None]
    each = np.arange(4)
    tensor = fit_tensor(
        History(users.astype(str), models, sketches), np.eye(4), Clusters(each, each), most_users=most_users
    )
    for user, expected in (("2", [0, 1, 2, 3]), ("5", [1, 0, 2, 3])):
        assert [tensor.scores(user, query[None]).argmax() for query in around(each)] == expected
    assert len(tensor.factors.users) == (8 if most_users else 2)
