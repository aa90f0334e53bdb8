"""Brings hairlines and marker strokes to the widths that models train on.

Here ink is bright: 0 is paper and 255 is full ink. Widths are for a drawing that spans 230 pixels.
"""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

INK_THRESHOLD = 48  # anything fainter is the soft edge of a line

_REFERENCE_SPAN = 230
_THINNEST, _THICKEST = 0.9, 5.5  # lines between these pass untouched
_THICKENED, _THINNED = 2.0, 3.5
_THICKENING_SPAN = 3 * _REFERENCE_SPAN
_THINNING_SPANS = (130, 345)  # at which a layer of pixels is neither too coarse nor slow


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
    # Filled areas and crowded lines raise the mean, so a slower measure has the last word.
    if width > _THICKEST * unit and (width := _typical_width(ink)) > _THICKEST * unit and width < span / 4:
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


def _typical_width(ink: np.ndarray) -> float:
    """From the runs of ink along rows and columns. The shorter ones cross a line nearly square on."""
    inked = np.zeros((ink.shape[0] + 2, ink.shape[1] + 2), bool)
    inked[1:-1, 1:-1] = ink >= 128
    runs = []
    for line in (inked.ravel(), inked.T.ravel()):
        ends = np.flatnonzero(line[1:] != line[:-1])
        runs.append(ends[1::2] - ends[::2])
    lengths = np.sort(np.concatenate(runs))
    # The very shortest only clip the end of a stroke, and longer ones may cross two lines that touch.
    return float(lengths[len(lengths) // 16 : len(lengths) // 4 + 1].mean()) if len(lengths) else 0.0


def _thicken(ink: np.ndarray, width: float, target: float) -> InkPatch:
    span = max(ink.shape)
    block = math.ceil(span / _THICKENING_SPAN)
    reduced = block_maximum(ink, block)
    if width < 2:  # A line this narrow shows as grey: only half as dark where it straddles two pixels.
        reduced = np.minimum(reduced * (2 / width), 255).astype(np.uint8)
    radius = max(0, round((target - max(width, 1) - block + 1) / block / 2))
    height, breadth = reduced.shape
    thick = np.zeros((height + 2 * radius, breadth + 2 * radius), np.uint8)
    for y, x in np.ndindex(2 * radius + 1, 2 * radius + 1):
        if math.hypot(y - radius, x - radius) <= radius + 0.3:
            shifted = thick[y : y + height, x : x + breadth]
            np.maximum(shifted, reduced, out=shifted)
    return InkPatch(thick, block, radius * block, span + 2 * radius * block)


def _thin(ink: np.ndarray, width: float, target: float) -> InkPatch:
    span = max(ink.shape)
    pixel = 1.0
    if not _THINNING_SPANS[0] <= span <= _THINNING_SPANS[1]:
        pixel = span / _THINNING_SPANS[1]
        size = [math.ceil(side / pixel) for side in ink.shape[::-1]]
        border = math.ceil(pixel) + 1
        box = (border, border, border + size[0] * pixel, border + size[1] * pixel)
        ink = np.asarray(Image.fromarray(np.pad(ink, border)).resize(size, Image.Resampling.BILINEAR, box))
    if pixel < 1:  # Enlarging blurs the edges, and shaving would leave the blur behind.
        ink = ((ink - 127.5) * (2 / pixel) + 127.5).clip(0, 255).astype(np.uint8)
    thinned = np.zeros((ink.shape[0] + 2, ink.shape[1] + 2), np.uint8)
    thinned[1:-1, 1:-1] = ink
    for layer in range(max(1, int((width - target) / pixel / 2 + 0.25))):
        # Every third layer is a square one, so that slanting strokes lose as much as upright ones.
        shaved = _spread(thinned, np.minimum, diagonally=layer % 3 == 1)
        # Strokes that would vanish are spared.
        is_thick = _spread(_spread(shaved >= 128, np.maximum, diagonally=True), np.maximum, diagonally=False)
        thinned = np.minimum(thinned, shaved | (~is_thick * np.uint8(255)))
    # Spared strokes keep their length, so the span is measured again, about the same centre.
    inked = thinned > INK_THRESHOLD
    reaches = [
        np.abs(at + 0.5 - side / 2).max() for at, side in zip(np.nonzero(inked), inked.shape, strict=True)
    ]
    return InkPatch(thinned, pixel, pixel, float(2 * max(reaches) + 1) * pixel)


def _spread(picture: np.ndarray, extreme: np.ufunc, diagonally: bool) -> np.ndarray:
    """[h, w] -> [h, w]: the minimum or maximum of each pixel and its four or eight neighbours."""
    source = picture.ravel()  # Flat slices are the fastest, and a blank border keeps the rows apart.
    result = source.copy()
    for step in (1, picture.shape[1]):
        extreme(result[step:], source[:-step], out=result[step:])
        extreme(result[:-step], source[step:], out=result[:-step])
        if diagonally:
            source = result.copy()
    return result.reshape(picture.shape)
