"""The one way a drawing is cropped, padded and scaled before a model sees it."""

import dataclasses
import math

import numpy as np
from PIL import Image

from sketchzoo.sketches.line_width import INK_THRESHOLD, with_usual_line_width

INK_SHARE = 0.9  # the ink's longest side, as a share of the framed picture's


@dataclasses.dataclass(frozen=True)
class Framing:
    """framed = scale × drawn + offset, for (x, y) in pixels. Pixel (0, 0) covers [0, 1] × [0, 1]."""

    scale: float
    offset: tuple[float, float]
    size: int  # of the framed picture

    def map_points(self, points: np.ndarray) -> np.ndarray:
        """[..., 2] in the drawing -> [..., 2] in the framed picture."""
        return np.asarray(points) * self.scale + self.offset

    def map_mask(self, mask: np.ndarray) -> np.ndarray:
        """[h, w] over the drawing, nonzero inside -> bool [size, size]."""
        return _resample((mask != 0) * np.uint8(255), self.scale, self.offset, self.size) >= 128

    def map_drawing(self, drawing: np.ndarray) -> np.ndarray:
        """uint8 [h, w], another drawing on the same page -> uint8 [size, size]."""
        return ~_resample(~drawing, self.scale, self.offset, self.size)

    def unmap_drawing(self, framed: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """uint8 [size, size] -> uint8 `shape`: back on the drawing's page."""
        offset = (-self.offset[0] / self.scale, -self.offset[1] / self.scale)
        return ~_resample(~framed, 1 / self.scale, offset, max(shape))[: shape[0], : shape[1]]


def frame(drawing: np.ndarray, size: int) -> tuple[np.ndarray, Framing]:
    """uint8 [h, w], dark on white -> uint8 [size, size] with the ink centred, and the transform.

    Lines much thinner or thicker than those that models train on are brought into range.
    A blank drawing stays blank.
    """
    rows = np.flatnonzero(drawing.min(axis=1) < 255 - INK_THRESHOLD)
    if not len(rows):
        return np.full((size, size), 255, np.uint8), Framing(size / max(drawing.shape), (0.0, 0.0), size)
    top, bottom = int(rows[0]), int(rows[-1]) + 1
    columns = np.flatnonzero(drawing[top:bottom].min(axis=0) < 255 - INK_THRESHOLD)
    left, right = int(columns[0]), int(columns[-1]) + 1

    patch = with_usual_line_width(~drawing[top:bottom, left:right])
    scale = INK_SHARE * size / patch.span
    offset = (size / 2 - scale * (left + right) / 2, size / 2 - scale * (top + bottom) / 2)
    corner = (offset[0] + scale * (left - patch.margin), offset[1] + scale * (top - patch.margin))
    return ~_resample(patch.ink, scale * patch.pixel, corner, size), Framing(scale, offset, size)


def _resample(picture: np.ndarray, scale: float, offset: tuple[float, float], size: int) -> np.ndarray:
    """uint8 [h, w] -> uint8 [size, size], scaled and then shifted, with zeros around it."""
    result = np.zeros((size, size), np.uint8)
    # Only the pixels that the picture reaches are filtered, which halves the time for a chair.
    left, top = (max(0, math.floor(shift - scale / 2)) for shift in offset)
    right, bottom = (
        min(size, math.ceil(shift + scale * (side + 0.5)))
        for shift, side in zip(offset, picture.shape[::-1], strict=True)
    )
    if right <= left or bottom <= top:
        return result
    x0, x1 = (left - offset[0]) / scale, (right - offset[0]) / scale
    y0, y1 = (top - offset[1]) / scale, (bottom - offset[1]) / scale
    # Pillow's crop pads with zeros. The extra pixel keeps the filter from stopping at the crop's edge.
    x, y = math.floor(x0) - 1, math.floor(y0) - 1
    padded = Image.fromarray(picture).crop((x, y, math.ceil(x1) + 1, math.ceil(y1) + 1))
    resized = padded.resize(
        (right - left, bottom - top), Image.Resampling.BILINEAR, (x0 - x, y0 - y, x1 - x, y1 - y)
    )
    result[top:bottom, left:right] = np.asarray(resized)
    return result
