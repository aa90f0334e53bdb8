"""Reads a drawing, however it was saved, as dark ink on clean white."""

import contextlib
import io
import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from sketchzoo.geometry.errors import InputError
from sketchzoo.sketches.ink import extract_ink
from sketchzoo.sketches.quickdraw import QUICKDRAW_SUFFIXES, rasterize_quickdraw
from sketchzoo.sketches.svg import svg_to_png

DrawingSource = str | os.PathLike[str] | Image.Image | np.ndarray

MAX_FILE_BYTES = 200_000_000
MAX_PIXELS = 64_000_000

# Pillow knows many more, some of which start other programs.
_PICTURE_FORMATS = ("PNG", "JPEG", "WEBP", "TIFF", "BMP", "GIF")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".jfif", ".webp", ".tif", ".tiff", ".bmp", ".gif")
DRAWING_SUFFIXES = (*_PICTURE_SUFFIXES, ".svg", *QUICKDRAW_SUFFIXES)


def read_drawing(source: DrawingSource) -> np.ndarray:
    """uint8 [h, w], dark ink on clean white, in the pixel grid of the picture as a viewer shows it.

    An array is [h, w] or [h, w, channels]: grey or RGB, with or without alpha.
    """
    if isinstance(source, Image.Image):
        with _blaming(getattr(source, "filename", "") or "the picture"):
            return extract_ink(_opaque(_from_picture(source)))
    if not isinstance(source, str | os.PathLike):
        with _blaming("the array"):
            return extract_ink(_opaque(_from_array(np.asarray(source))))
    name = os.fspath(source)
    try:
        with Path(name).open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        cause = "no such file" if isinstance(error, FileNotFoundError) else str(error.strerror).lower()
        raise InputError(f"{name}: {cause}") from error
    return decode_drawing(data, name)


def decode_drawing(data: bytes, name: str) -> np.ndarray:
    """`read_drawing` for a file's bytes. The name's suffix tells SVG and QuickDraw from pictures."""
    with _blaming(name):
        if not data:
            raise InputError("the file is empty")
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"the file is larger than {MAX_FILE_BYTES // 10**6} MB")
        suffix = Path(name).suffix.lower()
        if suffix in QUICKDRAW_SUFFIXES:
            return rasterize_quickdraw(data)
        return extract_ink(_opaque(_decode_picture(svg_to_png(data) if suffix == ".svg" else data)))


@contextlib.contextmanager
def _blaming(name: str) -> Iterator[None]:
    """Puts the file's name before the cause that a lower layer gives."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _decode_picture(data: bytes) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"):  # about size, which is checked, and broken metadata
            return _from_picture(Image.open(io.BytesIO(data), formats=_PICTURE_FORMATS))
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_many_pixels() from error
    except Image.UnidentifiedImageError as error:
        raise InputError("not a picture (PNG, JPEG, WebP, TIFF, BMP, GIF, SVG or QuickDraw)") from error
    except Exception as error:  # Pillow's decoders raise many kinds.
        raise InputError(f"the picture is damaged ({error})") from error


def _too_many_pixels() -> InputError:
    return InputError(f"the picture has more than {MAX_PIXELS // 10**6} megapixels")


def _from_picture(picture: Image.Image) -> Image.Image:
    """Upright, and in mode L, RGB or RGBA."""
    if picture.width * picture.height > MAX_PIXELS:
        raise _too_many_pixels()
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255.
        return _from_array(np.asarray(picture))
    if picture.has_transparency_data:
        return picture.convert("RGBA")
    return picture if picture.mode in ("L", "RGB") else picture.convert("RGB")


def _from_array(array: np.ndarray) -> Image.Image:
    """In mode L, RGB or RGBA. White is 1, 255 or 65535, whichever is the first to hold every value."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (2, 3, 4))) or not array.size:
        raise InputError(f"shape {array.shape} is not [height, width] or [height, width, 1 to 4 channels]")
    if array.shape[0] * array.shape[1] > MAX_PIXELS:
        raise _too_many_pixels()
    if array.dtype.kind not in "buif" or not np.isfinite(array).all():
        raise InputError("some values are not finite numbers")
    highest = float(array.max())
    if array.dtype != np.uint8 or highest == 1:
        # Resampling overshoots a little, so a picture in [0, 1] may hold 1.1.
        white = next((level for level in (1, 255, 65535) if highest <= 1.5 * level), highest)
        array = (array.astype(np.float32) * (255 / white)).clip(0, 255).round().astype(np.uint8)
    picture = Image.fromarray(array)
    return picture.convert("RGBA") if picture.mode == "LA" else picture


def _opaque(picture: Image.Image) -> Image.Image:
    """Lays an RGBA picture on white, or on black if its ink would not show on white."""
    if picture.mode != "RGBA":
        return picture

    def laid_on(colour: str) -> Image.Image:
        page = Image.new("RGB", picture.size, colour)
        page.paste(picture, mask=picture)
        return page

    on_white = laid_on("white")
    is_mostly_clear = picture.getchannel("A").histogram()[0] > picture.width * picture.height / 2
    return laid_on("black") if is_mostly_clear and np.min(on_white.getextrema()) > 224 else on_white
