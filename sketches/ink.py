"""Separates ink from paper: colour, polarity, shadows, grain and specks."""

import functools
import math

import numpy as np
from PIL import Image, ImageFilter
from PIL.ImageChops import invert, subtract
from scipy import ndimage

from sketchzoo.geometry.errors import InputError
from sketchzoo.sketches.line_width import block_maximum

_THUMBNAIL_SIDE = 256  # shading is estimated at this size
_BROADEST_STROKE = 21  # in thumbnail pixels: anything broader is shading, or a filled area
_SEARCH_SIDE = 800  # specks are found at this size
_FAINTEST_INK, _COARSEST_GRAIN = 12, 32  # of 255
_DEEPEST_SHADOW = 0.4  # as a share of the brightest paper
_SMALLEST_DRAWING = 8  # in pixels
_SPECK_SHARE = 0.06  # of the largest group of strokes


def extract_ink(picture: Image.Image) -> np.ndarray:
    """An L or RGB picture of a drawing -> uint8 [h, w], black ink on pure white."""
    step = math.ceil(max(picture.size) / _THUMBNAIL_SIDE)
    grey = picture.convert("L")
    thumbnail = grey.reduce(step)
    is_digital = _is_digital(np.asarray(grey.resize(thumbnail.size, Image.Resampling.NEAREST)))
    bands = list(picture.split())
    if is_digital:  # Red on blue is light in one channel and dark in another.
        bands = [invert(band) if _has_light_ink(band.reduce(step), is_digital) else band for band in bands]
    elif _has_light_ink(thumbnail, is_digital):
        bands, thumbnail = [invert(band) for band in bands], invert(thumbnail)

    darkness = functools.reduce(np.maximum, (_darkness(band, step, is_digital) for band in bands))
    block = math.ceil(max(darkness.shape) / _SEARCH_SIDE)
    peaks = block_maximum(darkness, block)
    # Most small tiles of a photo are bare paper, so their darkest pixels show its grain.
    grain = 0 if is_digital else min(int(np.percentile(block_maximum(peaks, 4), 75)), _COARSEST_GRAIN)
    faintest = 3 * grain // 2 + _FAINTEST_INK
    marked = peaks > faintest
    if is_digital:  # JPEG rings around strong lines.
        marked &= peaks > ndimage.maximum_filter(peaks, size=17) // 6
    else:
        marked = _reaching_the_page(marked, thumbnail)
    strokes = _without_specks(marked, is_digital, _SMALLEST_DRAWING / block)
    beside = ndimage.maximum_filter(strokes, size=3).repeat(block, axis=1).repeat(block, axis=0)
    darkness = darkness * beside[: darkness.shape[0], : darkness.shape[1]]

    # The darkest ink of a digital drawing is its true colour. A pencil's pressure varies.
    full_ink = np.percentile(darkness[darkness > faintest], 99.5 if is_digital else 60)
    levels = np.interp(np.arange(256), [grain, full_ink], [255, 0]).round().astype(int)
    return np.array(Image.fromarray(darkness).point(levels.tolist()))


def _is_digital(sample: np.ndarray) -> bool:
    """Whether the ground of uint8 [h, w] is flat, with neither a sensor's noise nor a lamp's shading."""

    def commonest_share(values: np.ndarray, count: int) -> float:
        return np.sort(np.bincount(values.ravel()))[-count:].sum() / values.size

    grounds = (spread(sample, size=9) for spread in (ndimage.maximum_filter, ndimage.minimum_filter))
    return commonest_share(sample, 1) > 1 / 3 and any(commonest_share(ground, 3) > 0.95 for ground in grounds)


def _has_light_ink(thumbnail: Image.Image, is_digital: bool) -> bool:
    """Whether fine detail is lighter than what surrounds it."""
    page = np.median(_middle(thumbnail))
    is_on_a_dark_table = not is_digital and np.median(_border(np.asarray(thumbnail))) < page / 2
    if page >= (224 if is_digital else 128) or is_on_a_dark_table:
        return False
    small = thumbnail.reduce(math.ceil(max(thumbnail.size) / 96))
    ground = _middle(small.filter(ImageFilter.MedianFilter(15)))
    detail = _middle(small) - ground
    # Beside the edge of a shadow or of the page, the median is not to be trusted.
    doubt = ndimage.morphological_gradient(ground, size=5) + (0 if is_digital else 2)
    lighter, darker = np.count_nonzero(detail > doubt), np.count_nonzero(-detail > doubt)
    # Chalk is rare, so a photo needs a clear majority.
    return bool(lighter > darker if is_digital else lighter > 2 * darker)


def _middle(picture: Image.Image) -> np.ndarray:
    """int32 [h, w]: all but the outer eighths, where the table may show."""
    x, y = picture.width // 8, picture.height // 8
    return np.asarray(picture, np.int32)[y : picture.height - y, x : picture.width - x]


def _border(values: np.ndarray) -> np.ndarray:
    """[h, w] -> [2 h + 2 w]"""
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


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

    lack = np.asarray(subtract(enlarged(paper), channel))
    scaled = np.multiply(lack, np.asarray(enlarged((gain * 64).round())), dtype=np.uint16)
    scaled >>= 6
    return np.minimum(scaled, 255, out=scaled).astype(np.uint8)


def _paper(thumbnail: np.ndarray, is_digital: bool) -> np.ndarray:
    """uint8 [h, w] -> uint8 [h, w]: the page as it would look with nothing drawn on it."""
    if not is_digital:  # A bright speck would light up the paper all round it.
        thumbnail = ndimage.median_filter(thumbnail, size=3)
    pad = _BROADEST_STROKE
    paper = ndimage.grey_closing(np.pad(thumbnail, pad, "edge"), size=_BROADEST_STROKE)[pad:-pad, pad:-pad]
    is_lit = paper >= paper.max() * (0.98 if is_digital else _DEEPEST_SHADOW)

    # A broad dark area is filled with ink, unless it is the table, or the window round a screenshot.
    areas, count = ndimage.label(~is_lit)
    contact = np.bincount(_border(areas), minlength=count + 1)
    is_surround = contact > 0
    if is_digital:  # A drawing cropped to its lines also touches the border, but briefly or thinly.
        is_surround = (contact >= min(paper.shape)) & (np.bincount(areas.ravel()) > 6 * contact)
    paper = np.where(is_lit | is_surround[areas], paper, np.uint8(np.median(paper[is_lit])))
    # Shadows are widened a little, or their sharp edges would come out as lines.
    return ndimage.minimum_filter(paper, size=5)


def _reaching_the_page(marked: np.ndarray, thumbnail: Image.Image) -> np.ndarray:
    """bool [h, w] -> bool [h, w], less the marks that lie wholly on a dark table."""
    paper = _paper(np.asarray(thumbnail), is_digital=False)
    is_lit = Image.fromarray(paper >= _DEEPEST_SHADOW * paper.max()).resize(marked.shape[::-1])
    pieces, _ = _groups(marked, gap=2)
    return marked & np.isin(pieces, np.unique(pieces[np.asarray(is_lit)]))


def _without_specks(marked: np.ndarray, is_digital: bool, shortest: float) -> np.ndarray:
    """bool [h, w] -> bool [h, w]. A page is blank unless one stroke is `shortest` pixels long."""
    side = max(marked.shape)
    pieces, extents = _groups(marked, gap=2)
    if extents.max() < max(shortest, 0 if is_digital else side / 25):
        raise InputError("the page is blank")
    if not is_digital:
        marked = (extents > side / 80)[pieces]

    # Marks close together count as one, so that dashes and hatching are not taken for specks.
    groups, extents = _groups(marked, gap=2 + side // 80)
    extents[_page_edges(groups, is_digital)] = 0
    marked = extents[groups] > 0
    kept = (extents >= _SPECK_SHARE * extents.max())[groups]
    if is_digital:  # No dust falls on a screen, so a dot within the drawing is meant.
        around = ndimage.find_objects(ndimage.maximum_filter(kept, extents.max() // 5 + 1).view(np.uint8))[0]
        kept[around] = marked[around]
    return kept


def _page_edges(groups: np.ndarray, is_digital: bool) -> list[int]:
    """The groups that line the picture, round a drawing: a border, a scanner's line, a sheet's shadow."""

    def reaching(margin: float) -> set[int]:
        y, x = (round(margin * side) for side in groups.shape)
        return set(np.unique(groups[y : groups.shape[0] - y, x : groups.shape[1] - x]).tolist()) - {0}

    off_the_rim, in_the_middle = reaching(0.05), reaching(1 / 6)
    edges = []
    for number, box in enumerate(ndimage.find_objects(groups), 1):
        spans = [(side.stop - side.start) / whole for side, whole in zip(box, groups.shape, strict=True)]
        is_border = max(spans) > 0.95 and off_the_rim and number not in off_the_rim
        is_sheet = not is_digital and min(spans) > 0.6 and in_the_middle and number not in in_the_middle
        if is_border or is_sheet:
            edges.append(number)
    return edges


def _groups(marked: np.ndarray, gap: int) -> tuple[np.ndarray, np.ndarray]:
    """Numbers the marks of bool [h, w] that lie within `gap` of each other: [h, w], 0 on paper.

    Also gives each number's longest side, [groups + 1].
    """
    labels = ndimage.label(ndimage.maximum_filter(marked, size=gap + 1))[0] * marked
    boxes = ndimage.find_objects(labels)
    return labels, np.array([0, *(max(side.stop - side.start for side in box) for box in boxes)])
