"""Contact sheets: many small pictures on one page."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from sketchzoo.geometry.errors import InputError

_CAPTION_HEIGHT = 14
_TINT = (0.62, 0.8, 1.0)


def contact_sheet(
    pictures: Sequence[np.ndarray], columns: int, captions: Sequence[str] = (), cell: int = 160
) -> Image.Image:
    """Lays uint8 pictures, [h, w] or [h, w, 3], out row by row, each fitted to a square cell."""
    row_height = cell + (_CAPTION_HEIGHT if captions else 0)
    sheet = Image.new("RGB", (columns * cell, math.ceil(len(pictures) / columns) * row_height), "white")
    for index, picture in enumerate(pictures):
        tile = Image.new("RGB", (cell, row_height), "white")
        fitted = ImageOps.pad(Image.fromarray(picture).convert("RGB"), (cell, cell), color="white")
        tile.paste(fitted)
        if captions:
            ImageDraw.Draw(tile).text((3, cell), captions[index], fill="dimgray")
        sheet.paste(tile, (index % columns * cell, index // columns * row_height))
    return sheet


def tinted(sketch: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """uint8 [h, w] and bool [h, w] -> uint8 [h, w, 3], coloured where the mask is."""
    return (sketch[..., None] * np.where(mask[..., None], _TINT, 1)).astype(np.uint8)


def check_png_name(path: str | Path) -> None:
    if Path(path).suffix.lower() != ".png":
        raise InputError(f"{path}: the picture's name must end in .png")


def check_preview(path: str | Path, drawings: Sequence[str | Path]) -> None:
    check_png_name(path)
    if Path(path).exists() and any(
        Path(drawing).exists() and Path(path).samefile(drawing) for drawing in drawings
    ):
        raise InputError(f"{path}: is one of the drawings, and the preview would overwrite it")


def save_png(picture: Image.Image, path: str | Path) -> None:
    check_png_name(path)
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    picture.save(path)
