import jax
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from sketchzoo import metrics

# One point, sizes searched exhaustively, and sizes searched with the tree.
SIZES = [(1, 1), (17, 29), (331, 1031)]


@pytest.mark.parametrize("sizes", SIZES)
def test_scores_agree_with_the_full_distance_matrix(hard_pair, sizes):
    a, b = hard_pair(*sizes)
    distances = cdist(a, b)
    forward, backward = distances.min(1), distances.min(0)
    thresholds = np.float32([0.6137, 1.3719]) * float(np.median(forward) or 1)
    precision, recall = ((way[:, None] < thresholds).mean(0) for way in (forward, backward))

    scores = metrics.surface_scores(a, b, thresholds)

    expected = {
        "accuracy": forward.mean(),
        "completeness": backward.mean(),
        "squared_accuracy": (forward**2).mean(),
        "squared_completeness": (backward**2).mean(),
        "chamfer": (forward**2).mean() + (backward**2).mean(),
        "precision": precision,
        "recall": recall,
        "fscore": [2 * p * r / (p + r) if p + r else 0 for p, r in zip(precision, recall, strict=True)],
    }
    for name, value in expected.items():
        np.testing.assert_allclose(getattr(scores, name), value, rtol=2e-6, err_msg=name)
    assert scores.normal_consistency is None


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_unsquared_scores_survive_where_squares_leave_float32(scale):
    a, b = np.random.default_rng(0).normal(size=(2, 29, 3)).astype(np.float32)
    scores = metrics.surface_scores(a[:17] * scale, b * scale, np.float32([0.5 * scale, scale]))
    nearest = cdist(a[:17], b).min(1)
    np.testing.assert_allclose(scores.accuracy, nearest.mean() * scale, rtol=1e-5)
    np.testing.assert_allclose(scores.precision, [(nearest < 0.5).mean(), (nearest < 1).mean()], rtol=1e-6)


def test_single_scores_and_the_strict_threshold():
    prediction, reference = np.float32([[0, 0, 0], [4, 0, 0]]), np.float32([[0.5, 0, 0]])
    assert metrics.precision(prediction, reference, 1) == 0.5
    assert metrics.recall(prediction, reference, 1) == 1
    assert metrics.fscore(prediction, reference, threshold=1) == pytest.approx(2 / 3)
    assert metrics.fscore(prediction, reference, threshold=0.5) == 0
    assert metrics.chamfer(prediction, reference) == (0.25 + 12.25) / 2 + 0.25


def test_normal_consistency_ignores_the_sign_and_length_of_normals():
    rng = np.random.default_rng(1)
    (a, a_normals), (b, b_normals) = rng.normal(size=(2, 17, 3)), rng.normal(size=(2, 29, 3))
    distances, cosines = cdist(a, b), np.abs(1 - cdist(a_normals, b_normals, "cosine"))
    forward, backward = cosines[range(17), distances.argmin(1)], cosines[distances.argmin(0), range(29)]
    score = metrics.normal_consistency(a, b, -7 * a_normals, b_normals)
    assert score == pytest.approx((forward.mean() + backward.mean()) / 2, rel=1e-5)
    assert metrics.normal_consistency(a, b, 0 * a_normals, b_normals) == 0


def test_a_padded_batch_scores_each_example_alone_and_keeps_failures_apart():
    points, normals = np.random.default_rng(2).normal(size=(2, 2, 4, 29, 3)).astype(np.float32)
    masks = np.broadcast_to(np.arange(29) < np.array([17, 23])[:, None, None], (2, 4, 29)).copy()
    points[~masks] = normals[~masks] = np.nan
    points[0, 1, 3, 0], points[1, 2, 5, 1], masks[0, 3] = np.nan, np.inf, False

    def score(points, normals, masks=(None, None)):
        return metrics.surface_scores(
            *points,
            (0.3, 0.6, 0.9),
            prediction_normals=normals[0],
            reference_normals=normals[1],
            prediction_mask=masks[0],
            reference_mask=masks[1],
        )

    batch = score(points, normals, masks)
    alone = score(*[(x[0, 0, :17], x[1, 0, :23]) for x in (points, normals)])
    assert batch.fscore.shape == (4, 3)
    for batched, single in zip(batch, alone, strict=True):
        np.testing.assert_allclose(batched[0], single, rtol=1e-6)
        assert np.isnan(batched[1:]).all()


@pytest.mark.parametrize("platform", ["cpu", "cuda", "tpu"])
@pytest.mark.parametrize("score", [metrics.surface_scores, metrics.match])
def test_lowers_with_no_callback_and_no_matrix_product(score, platform):
    clouds = [jax.ShapeDtypeStruct((2, 2048, 3), np.float32)] * 2
    leaves = jax.jit(lambda a, b: jax.tree.leaves(score(a, b)))
    module = jax.export.export(leaves, platforms=[platform])(*clouds).mlir_module()
    assert "python_" not in "".join(line for line in module.splitlines() if "custom_call" in line)
    assert "stablehlo.dot" not in module  # accelerators round matrix products to fewer digits
