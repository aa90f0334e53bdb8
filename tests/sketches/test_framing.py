"""Framing centres and scales the ink, reports how, and evens out line width."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from sketchzoo.sketches.framing import frame


def outline(page, box, width):
    """A rectangle whose lines are centred on `box`."""
    picture = Image.new("L", page, 255)
    x0, y0, x1, y1 = (side - width // 2 for side in box)
    ImageDraw.Draw(picture).rectangle((x0, y0, x1 + width - 1, y1 + width - 1), outline=0, width=width)
    return np.array(picture)


def ink_box(picture):
    y, x = np.nonzero(picture < 160)
    return np.array([x.min(), y.min(), x.max() + 1, y.max() + 1])


def line_width(framed):
    """Of the outline's two uprights, where the middle row crosses them."""
    return (255 - framed[len(framed) // 2].astype(float)).sum() / 255 / 2


@pytest.mark.parametrize("size", [64, 128, 224])
@pytest.mark.parametrize("box", [(20, 30, 120, 230), (1, 1, 201, 101), (150, 140, 254, 244)])
def test_ink_is_centred_and_fills_nine_tenths(size, box):
    framed, _ = frame(outline((256, 256), box, 3), size)
    found = ink_box(framed)
    assert (framed.shape, framed.dtype) == ((size, size), np.uint8)
    assert (found[2:] - found[:2]).max() == pytest.approx(0.9 * size, abs=2)
    np.testing.assert_allclose((found[2:] + found[:2]) / 2, size / 2, atol=0.51)


@pytest.mark.parametrize(("zoom", "width"), [(1, 2), (1, 14), (12, 2), (12, 160)])
def test_points_follow_the_ink(zoom, width):
    drawing = outline((301 * zoom, 257 * zoom), np.array([40, 30, 250, 190]) * zoom, width)
    x, y, half = 100 * zoom, 140 * zoom, width // 2 + 3 * zoom
    drawing[y - half : y + half, x - half : x + half] = 0
    framed, framing = frame(drawing, 128)
    ink = np.zeros((128, 128))
    ink[35:95, 25:100] = 255 - framed[35:95, 25:100]
    centroid = (np.indices(ink.shape)[::-1] * ink).sum(axis=(1, 2)) / ink.sum() + 0.5
    np.testing.assert_allclose(framing.map_points(np.array([[x, y]])), [centroid], atol=0.3)


def test_a_mask_follows_even_beyond_the_ink():
    _, framing = frame(outline((300, 200), (100, 50, 160, 149), 1), 100)  # 100 pixels high, so ×0.9
    mask = np.zeros((200, 300), bool)
    mask[60:100, 90:] = True
    expected = np.zeros((100, 100), bool)
    expected[14:50, 14:] = True
    np.testing.assert_array_equal(framing.map_mask(mask), expected)


@pytest.mark.parametrize("width", [1, 2, 3, 4, 5])
def test_usual_lines_keep_their_width(width):
    framed, _ = frame(outline((256, 256), (30, 12, 180, 242 - width), width), 256)
    assert line_width(framed) == pytest.approx(width, rel=0.03)


@pytest.mark.parametrize("width", [1, 2, 5, 9, 110, 200, 400])
def test_hairlines_and_markers_are_brought_into_range(width):
    framed, _ = frame(outline((3000, 4000), (400, 300, 2500, 3700), width), 256)
    assert 1.2 < line_width(framed) < 5
    assert ink_box(framed)[3] - ink_box(framed)[1] == pytest.approx(230, abs=3)


def test_a_fine_line_survives_beside_a_marker():
    drawing = outline((256, 256), (30, 20, 220, 240), 13)
    drawing[128:130, 60:190] = 0
    framed, _ = frame(drawing, 256)
    assert (framed[120:136, 70:190].min(axis=0) < 100).all()


def test_a_filled_area_does_not_thin_the_lines():
    drawing = outline((256, 256), (30, 12, 180, 239), 3)
    drawing[12:100, 30:180] = 0
    assert line_width(frame(drawing, 256)[0]) == pytest.approx(3, rel=0.03)


def test_lines_that_touch_are_not_taken_for_a_marker():
    drawing = outline((256, 256), (30, 16, 180, 238), 8)  # like the two sides of a thin tube
    drawing[60:200:80, 30:180] = drawing[61:200:80, 30:180] = drawing[62:200:80, 30:180] = 0
    assert line_width(frame(drawing, 256)[0]) == pytest.approx(8, rel=0.03)


def test_a_blank_page_stays_blank():
    assert (frame(np.full((30, 50), 255, np.uint8), 16)[0] == 255).all()


def test_any_scatter_of_ink_is_framed_and_left_unmodified():
    rng = np.random.default_rng(0)
    for _ in range(300):
        shape = np.exp(rng.uniform(0, 6, 2)).astype(int)
        drawing = np.where(rng.random(shape) < rng.random() ** 4, rng.integers(200), 255).astype(np.uint8)
        drawing.flags.writeable = False
        framed, framing = frame(drawing, 32)
        assert framed.shape == (32, 32)
        assert np.isfinite([framing.scale, *framing.offset]).all()
