import numpy as np
import pytest
from polylines import strokes_of
from skimage.measure import approximate_polygon

from sketchzoo.sketches.tidying import drop_covered, simplify


@pytest.mark.parametrize("seed", range(5))
def test_simplifying_matches_scikit_image(seed):
    rng = np.random.default_rng(seed)
    lengths = np.array([2, 17, 3, 61, 29])
    curves = [np.cumsum(3 * np.exp(1j * np.cumsum(rng.normal(0, 0.1, length)))) for length in lengths]
    expected = [approximate_polygon(np.c_[curve.real, curve.imag], 0.3) @ [1, 1j] for curve in curves]
    points, sizes = simplify(np.concatenate(curves), lengths)
    assert sizes.tolist() == [len(curve) for curve in expected]
    np.testing.assert_allclose(points, np.concatenate(expected))


def test_a_line_that_doubles_back_keeps_its_tip():
    points, _ = simplify(np.array([0, 10, 30, 20], complex), np.array([4]))
    assert points.tolist() == [0, 30, 20]


def test_only_covered_strokes_go():
    long, crossing, beside = [[10, 50], [200, 50]], [[60, 45], [60, 55]], [[20, 53], [90, 53]]
    kept = drop_covered(strokes_of([[[30, 50.25], [80, 50]], long, crossing, beside]))
    assert [line.tolist() for line in kept.polylines()] == [long, crossing, beside]


def test_fine_slats_still_fill_their_area():
    slats = [[(50 + 0.4 * i, 20), (50 + 0.4 * i, 100 + i)] for i in range(100)]
    columns = drop_covered(strokes_of(slats)).points[::2, 0]
    assert np.diff([50, *columns, 90]).max() < 2.5
