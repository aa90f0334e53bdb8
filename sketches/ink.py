"""Separates ink from paper: colour, polarity, shadows, grain and specks."""

import math

import numpy as np
from PIL import Image, ImageChops, ImageFilter
from scipy import ndimage

from sketchzoo.geometry.errors import InputError
from sketchzoo.sketches.line_width import block_maximum

_THUMBNAIL_SIDE = 256  # shading is estimated at this size
_BROADEST_STROKE = 21  # in thumbnail pixels: anything broader is shading, or a filled area
_SEARCH_SIDE = 800  # specks are found at this size
_FAINTEST_INK = 12  # of 255
_SPECK_SHARE = 0.06  # of the largest group of strokes


def extract_ink(picture: Image.Image) -> np.ndarray:
    """An L or RGB picture of a drawing -> uint8 [h, w], black ink on pure white."""
    step = math.ceil(max(picture.size) / _THUMBNAIL_SIDE)
    if _has_light_ink(picture.reduce(step).convert("L")):
        picture = ImageChops.invert(picture)
    sample = picture.resize([math.ceil(side / step) for side in picture.size], Image.Resampling.NEAREST)
    # No camera or scanner gives a third of its pixels exactly the same value.
    is_digital = max(sample.convert("L").histogram()) > sample.width * sample.height / 3

    darkness = np.maximum.reduce([_darkness(channel, step, is_digital) for channel in picture.split()])
    grain = 0 if is_digital else _grain(darkness[::step, ::step])
    darkness *= _near_strokes(darkness, grain, is_digital)

    # The darkest ink of a digital drawing is its true colour. A pencil's is where it was pressed hard.
    full_ink = np.percentile(darkness[darkness > grain + _FAINTEST_INK], 99.5 if is_digital else 80)
    levels = np.interp(np.arange(256), [grain, full_ink], [255, 0]).round().astype(int)
    return np.array(Image.fromarray(darkness).point(levels.tolist()))


def _has_light_ink(thumbnail: Image.Image) -> bool:
    """Whether fine detail is lighter than what surrounds it."""
    if np.median(thumbnail) >= 224:
        return False
    small = thumbnail.reduce(math.ceil(max(thumbnail.size) / 96))
    detail = np.asarray(small, np.int32) - np.asarray(small.filter(ImageFilter.MedianFilter(15)))
    # Clipped, so that the corners of a page on a dark table do not outvote a faint line.
    return bool(np.sum(detail.clip(-8, 8) ** 3) > 0)


def _darkness(channel: Image.Image, step: int, is_digital: bool) -> np.ndarray:
    """uint8 [h, w]: the share of the paper's light that each pixel lacks."""
    paper = _paper(np.asarray(channel.reduce(step)), is_digital)
    if paper.min() == 255:
        return ~np.asarray(channel)
    # Deep shadow is not amplified in full, since it holds mostly noise.
    gain = 255 / np.maximum(paper, max(64, paper.max() / 2))

    def enlarged(small: np.ndarray) -> Image.Image:
        box = (0, 0, channel.width / step, channel.height / step)
        return Image.fromarray(small.astype(np.uint8)).resize(channel.size, Image.Resampling.BILINEAR, box)

    lack = np.asarray(ImageChops.subtract(enlarged(paper), channel))
    scaled = np.multiply(lack, np.asarray(enlarged((gain * 64).round())), dtype=np.uint16)
    scaled >>= 6
    return np.minimum(scaled, 255, out=scaled).astype(np.uint8)


def _paper(thumbnail: np.ndarray, is_digital: bool) -> np.ndarray:
    """uint8 [h, w] -> uint8 [h, w]: the page as it would look with nothing drawn on it."""
    pad = _BROADEST_STROKE
    brightest = thumbnail.max()
    # What a photo's edge cuts off is the table, and goes on. A digital drawing may be cropped to its lines.
    padded = (
        np.pad(thumbnail, pad, constant_values=brightest) if is_digital else np.pad(thumbnail, pad, "edge")
    )
    paper = ndimage.grey_closing(padded, size=_BROADEST_STROKE)[pad:-pad, pad:-pad]

    # A dark area that does not reach the picture's edge is filled with ink.
    lit = paper >= brightest * (0.98 if is_digital else 0.4)
    paper = np.where(ndimage.binary_fill_holes(lit) & ~lit, np.median(paper[lit]), paper).astype(np.uint8)
    # Shadows are widened a little, or their sharp edges would come out as lines.
    return ndimage.minimum_filter(paper, size=5)


def _grain(darkness: np.ndarray) -> int:
    """How dark bare paper gets, judged from a sample [h, w] that is mostly paper."""
    middle, upper = np.percentile(darkness, [50, 75])
    return int(upper + 3 * (upper - middle)) + 2


def _near_strokes(darkness: np.ndarray, grain: int, is_digital: bool) -> np.ndarray:
    """bool [h, w]: the pixels on or beside a stroke, leaving out grain and specks."""
    block = math.ceil(max(darkness.shape) / _SEARCH_SIDE)
    peaks = block_maximum(darkness, block)
    marked = peaks > min(2 * grain, 128) + _FAINTEST_INK
    if is_digital and marked.any():  # JPEG rings around strong lines.
        marked &= peaks > ndimage.maximum_filter(peaks, size=17) // 6
    side = max(marked.shape)

    pieces = ndimage.find_objects(ndimage.label(ndimage.maximum_filter(marked, 3), np.ones((3, 3)))[0])
    if max(map(_extent, pieces), default=0) < (8 / block + 2 if is_digital else side / 25):
        raise InputError("the page is blank")

    # Marks close together count as one, so that dashes and hatching are not taken for specks.
    groups = ndimage.label(ndimage.maximum_filter(marked, size=3 + side // 80))[0] * marked
    boxes = ndimage.find_objects(groups)
    extents = np.array([_extent(box) for box in boxes])
    is_stroke = extents >= max(_SPECK_SHARE * extents.max(), 0 if is_digital else side / 50)
    kept = np.append(False, is_stroke)[groups]
    if is_digital:  # No dust falls on a screen, so a dot within the drawing is meant.
        around = ndimage.find_objects(ndimage.maximum_filter(kept, extents.max() // 5 + 1).view(np.uint8))[0]
        kept[around] = marked[around]

    kept = ndimage.maximum_filter(kept, size=3)
    return kept.repeat(block, axis=1).repeat(block, axis=0)[: darkness.shape[0], : darkness.shape[1]]


def _extent(box: tuple[slice, ...]) -> int:
    return max(side.stop - side.start for side in box)
