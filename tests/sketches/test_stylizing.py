import dataclasses

import numpy as np
import pytest
from polylines import strokes_of

from sketchzoo.geometry import InputError
from sketchzoo.sketches import Style, stylize
from sketchzoo.sketches.stylizing import AUTHORS_STYLE

STILL = Style(rotation=0, scale=0, shift=0, noise=0, oversketching=0, width_spread=0)
LEVEL_LINES = strokes_of([[(50, 100), (150, 100)]] * 2000)


def deform(strokes=LEVEL_LINES, seed=0, **changes):
    return stylize(strokes, np.random.default_rng(seed), dataclasses.replace(STILL, **changes))


def centres_and_chords(strokes):
    heads, tails = (strokes.points @ [1, 1j]).reshape(-1, 2).T
    return (heads + tails) / 2, tails - heads


def assert_uniform(values, low, high):
    levels = np.linspace(0, 1, 11)
    np.testing.assert_allclose((np.quantile(values, levels) - low) / (high - low), levels, atol=0.04)


def test_a_still_style_only_sets_the_width():
    strokes = strokes_of([[(1.1, 2.3), (90.7, 4), (5, 200)], [(7, 8), (9, 250.9)]])
    result = deform(strokes, width=4)
    np.testing.assert_array_equal(result.points, strokes.points)
    assert result.lengths.tolist() == [3, 2] and result.widths.tolist() == [4, 4]


def test_strokes_turn_about_their_centres():
    centres, chords = centres_and_chords(deform(rotation=2.5))
    assert_uniform(np.angle(chords, deg=True), -2.5, 2.5)
    np.testing.assert_allclose(np.abs(chords), 100, atol=1e-3)
    np.testing.assert_allclose(centres, 100 + 100j, atol=1e-3)


def test_each_axis_scales_on_its_own():
    _, chords = centres_and_chords(deform(strokes_of([[(0, 0), (100, 100)]] * 2000), scale=0.1))
    assert_uniform(chords.real, 90, 110)
    assert_uniform(chords.imag, 90, 110)
    assert abs(np.corrcoef(chords.real, chords.imag)[0, 1]) < 0.1


@pytest.mark.parametrize(("exponent", "uniform_power"), [(0.5, 2), (1, 1)])
def test_shifts_fill_a_disk(exponent, uniform_power):
    shifts = centres_and_chords(deform(shift=2.5, shift_exponent=exponent))[0] - (100 + 100j)
    assert_uniform(np.abs(shifts) ** uniform_power, 0, 2.5**uniform_power)
    assert_uniform(np.angle(shifts), -np.pi, np.pi)


def test_noise_is_bounded_and_coherent_within_a_stroke_only():
    offsets = np.array(deform(noise=1.3).polylines())[:, :, 1] - 100
    assert 1.25 < np.abs(offsets).max() < 1.301
    assert np.corrcoef(offsets[:, 3], offsets[:, 4])[0, 1] > 0.6
    assert abs(np.corrcoef(offsets[:, 0], offsets[:, -1])[0, 1]) < 0.1
    assert abs(np.corrcoef(offsets[1:, 0], offsets[:-1, -1])[0, 1]) < 0.1


def test_noise_without_spacing_moves_each_point_alone():
    result = deform(noise=1.3, noise_spacing=0)
    assert_uniform(result.points[:, 1], 98.7, 101.3)
    np.testing.assert_array_equal(result.points[:, 0], LEVEL_LINES.points[:, 0])


def test_ends_grow_and_shrink():
    points = deform(overshoot=3).points
    assert_uniform(points[::2, 0], 47, 53)
    assert_uniform(points[1::2, 0], 147, 153)


def test_a_stroke_is_traced_at_most_twice_and_differently():
    assert len(deform(oversketching=0.5).lengths) == pytest.approx(3000, abs=80)
    first, second = deform(strokes_of([[(0, 0), (9, 9)]]), oversketching=1, shift=2).polylines()
    assert not np.allclose(first, second)


def test_widths_vary_within_a_sketch_or_between_sketches():
    widths = deform(width_spread=1.5).widths
    np.testing.assert_allclose(np.quantile(widths, [0.16, 0.5, 0.84]), [1, 2.5, 4], atol=0.15)
    assert widths.min() > 0.49
    drawings = np.array([deform(seed=seed, sketch_width_spread=0.75).widths for seed in range(20)])
    assert not np.ptp(drawings, axis=1).any() and 0.3 < np.abs(drawings - 2.5).max() <= 0.75


@pytest.mark.parametrize("style", [Style(), AUTHORS_STYLE])
@pytest.mark.parametrize("count", [0, 1, 37])
def test_any_strokes_stay_well_formed_and_follow_the_seed(style, count):
    rng = np.random.default_rng(count)
    strokes = strokes_of([100 * rng.integers(0, 2, (rng.integers(2, 6), 2)) for _ in range(count)])
    before = strokes.to_svg()
    result, again = (stylize(strokes, np.random.default_rng(5), style) for _ in range(2))
    assert [array.dtype for array in vars(result).values()] == [np.float32, np.int32, np.float32]
    assert result.points.shape == (result.lengths.sum(), 2) and result.widths.shape == result.lengths.shape
    assert np.isfinite(result.points).all() and (result.lengths >= 2).all()
    assert result.to_svg() == again.to_svg() and strokes.to_svg() == before


@pytest.mark.parametrize(
    ("name", "value"), [("shift", -1), ("noise", np.nan), ("oversketching", 2), ("width", 0)]
)
def test_impossible_styles_are_refused(name, value):
    with pytest.raises(InputError, match=name):
        Style(**{name: value})
