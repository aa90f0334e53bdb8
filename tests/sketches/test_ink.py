"""Any pen on any paper, drawn or photographed, comes out as the same black lines on white."""

import numpy as np
import pytest
import trimesh
from drawings import assert_is_the_chair, chair, encoded
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from sketchzoo.geometry.errors import InputError
from sketchzoo.sketches.reading import decode_drawing, read_drawing
from sketchzoo.sketches.rendering import render


def photograph(page, seed, table=False, exposure=0.85):
    """JPEG bytes of an RGB page under uneven warm light, with a hand's shadow, specks and sensor noise."""
    rng = np.random.default_rng(seed)
    page = page.copy()
    for centre in rng.random((30, 2)) * page.size:
        ImageDraw.Draw(page).circle(tuple(centre), rng.uniform(0.5, 2.2), (70, 60, 60))
    if table:
        page = ImageOps.expand(page, page.width // 8, (75, 50, 35)).rotate(0.5, fillcolor=(75, 50, 35))
    y, x = np.indices(page.size[::-1], np.float32) / page.height
    shadow = 0.4 / (1 + np.exp(np.clip((y + x * rng.uniform(-1, 1) - rng.uniform(0.3, 0.7)) * 60, -30, 30)))
    light = exposure * (1 - 0.5 * (x - rng.random()) ** 2) * (1 - shadow)
    pixels = np.asarray(page.filter(ImageFilter.GaussianBlur(0.7))) * light[..., None] * (1, 0.95, 0.85)
    pixels += rng.normal(0, 3, (*light.shape, 1))
    return encoded(Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), "JPEG", quality=85)


@pytest.mark.parametrize(
    ("ink", "paper"),
    [
        ("red", "white"),
        ("yellow", "white"),
        ("#e4e4e4", "white"),
        ("blue", "#fff2a8"),
        ("black", "#707070"),
        ("red", "blue"),
        ("white", "#1f4f8f"),
        ("white", "#c0c0c0"),
        ("#404040", "black"),
        ("lime", "#202020"),
    ],
)
def test_colours(ink, paper):
    picture = ImageOps.colorize(chair(), ink, paper)
    assert np.abs(read_drawing(picture).astype(int) - chair()).mean() < 0.1
    assert_is_the_chair(read_drawing(picture))


@pytest.mark.parametrize(("zoom", "width"), [(8, 1), (2, 0.5), (1, 14), (4, 50), (0.25, 1), (0.2, 3)])
def test_pens(zoom, width):
    assert_is_the_chair(read_drawing(chair(zoom, width)), tolerance=6 if width > 10 * zoom else 3)


def test_a_small_drawing_on_a_large_page_stays_where_it_is():
    page = Image.new("L", (2480, 3508), 255)
    page.paste(chair(0.5, 2), (2100, 300))
    expected = np.array(page)
    page.paste(0, (200, 3000, 203, 3003))
    np.testing.assert_array_equal(read_drawing(page), expected)


@pytest.mark.parametrize(("border", "grey"), [(60, 190), (1, 150), (10, 0), ((4, 0, 0, 0), 40)])
def test_a_screenshots_border_or_a_scanners_line(border, grey):
    assert_is_the_chair(read_drawing(ImageOps.expand(chair(), border, grey)))


def test_the_thin_shadow_of_a_sheet_on_a_light_table():
    sheet = ImageOps.expand(ImageOps.expand(chair(2, 4), (0, 0, 5, 5), 150), 80, 235)
    assert_is_the_chair(decode_drawing(photograph(sheet.convert("RGB"), 0), "photo.jpg"), tolerance=6)


@pytest.mark.parametrize("seed", [0, 5])
@pytest.mark.parametrize(
    ("ink", "paper", "options"),
    [
        ("#202020", "white", {}),
        ("#b0b0b0", "white", {}),
        ("#3040c0", "white", {"table": True}),
        ("#303030", "white", {"exposure": 0.4}),
        ("#303030", "white", {"exposure": 1.4}),
        ("white", "#304838", {}),
    ],
)
def test_photographs(ink, paper, options, seed):
    data = photograph(ImageOps.colorize(chair(2, 4), ink, paper), seed, **options)
    drawing = decode_drawing(data, "photo.jpg")
    assert np.mean(drawing == 255) > 0.95
    # A speck that touches a line stays, and the table's turn moves the corners.
    assert_is_the_chair(drawing, tolerance=6)


@pytest.mark.parametrize("seed", [0, 5])
@pytest.mark.parametrize("options", [{}, {"table": True}, {"exposure": 0.4}, {"exposure": 1.4}])
def test_a_photograph_of_blank_paper_is_blank(options, seed):
    with pytest.raises(InputError, match="blank"):
        decode_drawing(photograph(Image.new("RGB", (600, 800), "white"), seed, **options), "photo.jpg")


@pytest.mark.parametrize("style", ["naive", "stylized"])
def test_rendered_sketches_pass_unchanged(style):
    for mesh in (trimesh.creation.box(), trimesh.creation.torus(1, 0.3)):
        sketch = render(mesh, azimuth=30, elevation=20, style=style)
        change = np.abs(read_drawing(sketch).astype(int) - sketch)
        assert change.sum() < 0.002 * (255 - sketch).sum()


def test_fills_dots_dashes_and_lines_on_the_border_are_kept():
    drawing = np.full((200, 160), 255, np.uint8)
    drawing[:, :3] = drawing[:3] = drawing[-3:] = 0
    drawing[30:110, 30:120] = drawing[:30, 60:63] = 0
    drawing[150:152, 80:82] = 0
    drawing[np.arange(200) % 10 < 5, 150:152] = 0
    np.testing.assert_array_equal(read_drawing(drawing), drawing)


def test_a_tightly_cropped_fill_is_kept():
    drawing = np.array(chair())[48:372, 63:253]
    drawing[:64, :105] = 0
    np.testing.assert_array_equal(read_drawing(drawing), drawing)


def test_any_picture_is_read_or_called_blank():
    rng = np.random.default_rng(0)
    for _ in range(200):
        shape = (*np.exp(rng.uniform(0, 5, 2)).astype(int), rng.choice([1, 3, 4]))
        marks = rng.integers(rng.integers(1, 257), size=shape)
        picture = np.where(rng.random(shape) < rng.random() ** 2, marks, rng.integers(256)).astype(np.uint8)
        try:
            drawing = read_drawing(picture)
        except InputError as error:
            assert "blank" in str(error)
        else:
            assert drawing.shape == shape[:2]
            assert drawing.min() < 128
