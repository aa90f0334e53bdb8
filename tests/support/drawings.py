"""One chair drawing, in any size and pen, and a measure of how far another is from it."""

import io
import itertools

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial import cKDTree

from sketchzoo.sketches.framing import frame

# On a page 300 wide and 400 high. It has no symmetry, so a turned or mirrored copy does not match.
CHAIR = [
    [(70, 340), (75, 210), (65, 50), (165, 60), (170, 200), (172, 300)],
    [(75, 210), (170, 200), (245, 235), (140, 255), (75, 210)],
    [(245, 235), (250, 345)],
    [(140, 255), (138, 370)],
    [(68, 110), (167, 115)],
]


def chair(zoom=1.0, width=3.0):
    """Black on white, in mode L. `width` is in the zoomed picture's pixels."""
    oversampling = 4 if zoom < 3 else 1
    scale = zoom * oversampling
    picture = Image.new("L", (round(300 * scale), round(400 * scale)), 255)
    for stroke in CHAIR:
        points = [(x * scale, y * scale) for x, y in stroke]
        ImageDraw.Draw(picture).line(points, 0, round(width * oversampling), "curve")
    return picture.reduce(oversampling)


def encoded(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def assert_is_the_chair(drawing, tolerance=3):
    """Once framed, all ink lies near the chair's strokes, and all of the strokes near dark ink."""
    framed, _ = frame(drawing, 224)
    strokes = np.concatenate([np.linspace(a, b, 200) for s in CHAIR for a, b in itertools.pairwise(s)])
    strokes = (strokes - (157.5, 210)) * (0.9 * 224 / 322) + 112
    ink, dark = (np.argwhere(framed < level)[:, ::-1] + 0.5 for level in (215, 170))
    assert cKDTree(strokes).query(ink)[0].max() < tolerance + 1, "stray ink"
    assert cKDTree(dark).query(strokes)[0].max() < tolerance, "a stroke is missing or faint"
