import io
from xml.etree import ElementTree

import numpy as np
import pytest
import resvg_py
from PIL import Image
from polylines import strokes_of
from scipy import ndimage

from sketchzoo.geometry import InputError
from sketchzoo.sketches import rasterize

SCRIBBLE = strokes_of(
    [[(20.25, 30), (200, 41.5), (230, 90)], [(40, 200), (120, 100), (60, 210)], [(150, 150), (151, 240)]],
    widths=[2.5, 4, 0.75],
)


@pytest.mark.parametrize("size", [64, 256, 301])
@pytest.mark.parametrize("width", [0.5, 2.5, 7])
def test_ink_has_the_area_and_centre_of_the_line(size, width):
    picture = rasterize(strokes_of([[(40, 60), (160, 220)]], width), size)
    assert picture.shape == (size, size) and picture.dtype == np.uint8
    ink, zoom = 1 - picture / 255, size / 256
    drawn_width = ink.sum() / (200 * zoom)
    assert drawn_width == pytest.approx((width + np.pi * width**2 / 800) * zoom, abs=0.02)
    np.testing.assert_allclose(np.add(ndimage.center_of_mass(ink), 0.5), [140 * zoom, 100 * zoom], atol=0.2)


def test_the_svg_holds_the_strokes():
    lines = ElementTree.fromstring(SCRIBBLE.to_svg()).findall(".//{*}polyline")
    points = [[pair.split(",") for pair in line.get("points").split()] for line in lines]
    restored = strokes_of(points, [line.get("stroke-width") for line in lines])
    for name, array in vars(SCRIBBLE).items():
        np.testing.assert_array_equal(getattr(restored, name), array)


def test_the_picture_matches_another_renderer_and_has_no_spikes():
    png = resvg_py.svg_to_bytes(svg_string=SCRIBBLE.to_svg())
    expected = np.asarray(Image.open(io.BytesIO(bytes(png))).convert("L"), float)
    errors = np.abs(rasterize(SCRIBBLE) - expected)
    assert errors.sum() < 0.08 * (255 - expected).sum()
    assert errors.max() < 200


def test_what_leaves_the_page_is_cut_off():
    picture = rasterize(strokes_of([[(-500, 100), (900, 100)], [(-9, -9), (-50, 300)]], 2))
    assert (picture[99:101] == 0).all() and (np.delete(picture, [99, 100], axis=0) == 255).all()


def test_a_picture_needs_a_size():
    with pytest.raises(InputError, match="size"):
        rasterize(SCRIBBLE, 0)
