import numpy as np
import pytest

from sketchzoo import metrics


def test_two_overlapping_boxes():
    a, b = np.zeros((2, 8, 8, 8), bool)
    a[:4, :4, :4], b[2:6, 1:5, :4] = True, True
    shared = 2 * 3 * 4
    assert metrics.iou(a.ravel(), b.ravel()) == pytest.approx(shared / (2 * 4**3 - shared))


def test_a_padded_batch_of_probabilities_agrees_with_sets():
    predictions, references, keep = np.random.default_rng(0).random((3, 5, 29))
    predictions[keep < 0.2] = np.nan
    scores = metrics.iou(predictions, references > 0.5, threshold=0.3, mask=keep >= 0.2)
    for score, prediction, reference, kept in zip(scores, predictions, references, keep >= 0.2, strict=True):
        ours, theirs = (
            set(np.flatnonzero(prediction[kept] >= 0.3)),
            set(np.flatnonzero(reference[kept] > 0.5)),
        )
        assert score == pytest.approx(len(ours & theirs) / len(ours | theirs))


def test_empty_and_nan_shapes():
    scores = metrics.iou(np.float32([[0, 0], [0, 0], [np.nan, 1]]), np.float32([[1, 0], [0, 0], [0, 1]]))
    np.testing.assert_array_equal(scores, [0, np.nan, np.nan])
