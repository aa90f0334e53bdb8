"""Brings hairlines and marker strokes to the widths that models train on.

Here ink is bright: 0 is paper and 255 is full ink. Widths are for a drawing that spans 230 pixels.
"""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

INK_THRESHOLD = 48  # anything fainter is the soft edge of a line

_REFERENCE_SPAN = 230
_THINNEST, _THICKEST = 0.8, 6.0  # lines between these pass untouched
_THICKENED, _THINNED = 2.0, 3.0
_WORKING_SPAN = 3 * _REFERENCE_SPAN


class InkPatch(NamedTuple):
    """Redrawn ink. Its lengths are in the pixels of the ink that it was made from."""

    ink: np.ndarray  # uint8 [h, w]
    pixel: float  # the side of one of its pixels
    margin: float  # how far it starts above and to the left of the original
    span: float  # the longest side of the redrawn lines' bounding box


def with_usual_line_width(ink: np.ndarray) -> InkPatch:
    """`ink` is uint8 [h, w], cropped to its bounding box."""
    span = max(ink.shape)
    unit = span / _REFERENCE_SPAN
    width = _mean_width(ink)
    if width < _THINNEST * unit:
        return _thicken(ink, width, _THICKENED * unit)
    # Filled areas and crowded lines raise the mean, so the slower median has the last word.
    if width > _THICKEST * unit and (width := _median_width(ink)) > _THICKEST * unit and width < span / 4:
        return _thin(ink, width, _THINNED * unit)
    return InkPatch(ink, 1.0, 0.0, span)


def block_maximum(picture: np.ndarray, block: int) -> np.ndarray:
    """[h, w] -> [⌈h / block⌉, ⌈w / block⌉]: a reduction in which no line fades."""
    for _ in range(2):
        reduced = picture[::block].copy()
        for start in range(1, block):
            rows = picture[start::block]
            np.maximum(reduced[: len(rows)], rows, out=reduced[: len(rows)])
        picture = reduced.T
    return picture


def _mean_width(ink: np.ndarray) -> float:
    """Area over length. Rows and columns cross a line of length 1 on average 4/π times (Crofton)."""
    inked = ink > INK_THRESHOLD
    crossings = (
        np.count_nonzero(inked[1:] > inked[:-1])
        + np.count_nonzero(inked[:, 1:] > inked[:, :-1])
        + np.count_nonzero(inked[0])
        + np.count_nonzero(inked[:, 0])
    )
    area = int(ink.sum(axis=0, dtype=np.uint32).sum()) / 255
    return area / (crossings * math.pi / 4)


def _median_width(ink: np.ndarray) -> float:
    """The median run of ink along rows and columns, most of which cross a line nearly square on."""
    inked = np.zeros((ink.shape[0] + 2, ink.shape[1] + 2), bool)
    inked[1:-1, 1:-1] = ink >= 128
    runs = []
    for line in (inked.ravel(), inked.T.ravel()):
        ends = np.flatnonzero(line[1:] != line[:-1])
        runs.append(ends[1::2] - ends[::2])
    lengths = np.sort(np.concatenate(runs))
    # The mean of the shorter half is close to the median, and is not limited to whole pixels.
    return float(lengths[len(lengths) // 8 : len(lengths) // 2 + 1].mean()) if len(lengths) else 0.0


def _thicken(ink: np.ndarray, width: float, target: float) -> InkPatch:
    span = max(ink.shape)
    block = math.ceil(span / _WORKING_SPAN)
    reduced = block_maximum(ink, block)
    if width < 1:  # A line narrower than a pixel shows as a grey one.
        reduced = np.minimum(reduced / width, 255).astype(np.uint8)
    radius = max(0, round((target - width - block + 1) / block / 2))
    height, breadth = reduced.shape
    thick = np.zeros((height + 2 * radius, breadth + 2 * radius), np.uint8)
    for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
        if math.hypot(y - radius, x - radius) <= radius + 0.3:
            shifted = thick[y : y + height, x : x + breadth]
            np.maximum(shifted, reduced, out=shifted)
    return InkPatch(thick, block, radius * block, span + 2 * radius * block)


def _thin(ink: np.ndarray, width: float, target: float) -> InkPatch:
    """Shaves every stroke from both sides, but keeps its centre line so that finer strokes survive."""
    # Imported here because most drawings never need them, and they take a quarter of a second.
    from scipy.ndimage import distance_transform_edt
    from skimage.morphology import skeletonize

    span = max(ink.shape)
    pixel = span / (2 * _REFERENCE_SPAN)
    breadth, height = (math.ceil(side / pixel) + 2 for side in ink.shape[::-1])
    border = math.ceil(2 * pixel) + 1
    start = border - pixel
    padded = Image.fromarray(np.pad(ink, border))
    box = (start, start, start + breadth * pixel, start + height * pixel)
    resized = np.asarray(padded.resize((breadth, height), Image.Resampling.BILINEAR, box))

    shaved = distance_transform_edt(resized >= 128) - (width - target) / pixel / 2
    centre_line = target / pixel / 2 + 0.5 - distance_transform_edt(~skeletonize(resized > 2 * INK_THRESHOLD))
    kept = np.maximum(shaved, centre_line).clip(0, 1)
    return InkPatch((resized * kept).astype(np.uint8), pixel, pixel, span - (width - target))
