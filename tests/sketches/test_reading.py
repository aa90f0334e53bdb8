"""A drawing reads the same however it was saved, and a bad file gets one line that names it."""

import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from drawings import assert_is_the_chair, chair, encoded
from PIL import Image, ImageOps

from sketchzoo.geometry.errors import InputError
from sketchzoo.sketches import reading
from sketchzoo.sketches.reading import DRAWING_SUFFIXES, decode_drawing, read_drawing

CLEAN = chair()
GREY = np.asarray(CLEAN)


def on_clear_ground(colour, mode="RGBA"):
    picture = Image.new("RGBA", CLEAN.size, colour)
    picture.putalpha(ImageOps.invert(CLEAN))
    return picture.convert(mode)


LOSSLESS = {
    "grey.png": CLEAN,
    "colour.PNG": CLEAN.convert("RGB"),
    "palette.png": CLEAN.convert("P"),
    "deep.png": Image.fromarray(GREY.astype(np.uint16) * 257),
    "clear.png": on_clear_ground("black"),
    "clear grey.png": on_clear_ground("black", "LA"),
    "white on clear.png": on_clear_ground("white"),
    "white on black.png": ImageOps.invert(CLEAN),
    "Sillón à 椅子.Tiff": CLEAN,
    "float.tif": Image.fromarray(GREY.astype(np.float32) / 255),
    "press.tif": CLEAN.convert("CMYK"),
    "paint.bmp": CLEAN.convert("RGB"),
    "old.gif": CLEAN,
}


@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_files_give_the_very_drawing(tmp_path, name):
    path = tmp_path / name
    LOSSLESS[name].save(path)
    assert path.suffix.lower() in DRAWING_SUFFIXES
    for source in (path, str(path), LOSSLESS[name]):
        np.testing.assert_allclose(read_drawing(source), GREY, atol=1)


@pytest.mark.parametrize(
    ("kind", "picture", "options"),
    [
        ("JPEG", CLEAN.convert("RGB"), {"quality": 30}),
        ("JPEG", CLEAN.convert("CMYK"), {}),
        ("WEBP", CLEAN, {"quality": 50}),
        ("WEBP", on_clear_ground("navy"), {}),
        ("PNG", CLEAN.convert("1", dither=Image.Dither.NONE), {}),
        ("PNG", on_clear_ground("black").quantize(8), {}),
    ],
)
def test_lossy_files(kind, picture, options):
    assert_is_the_chair(decode_drawing(encoded(picture, kind, **options), "wrongly named.png"))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize(("orientation", "stored_turn"), [(3, 180), (6, 90), (8, 270)])
def test_exif_rotation_is_applied(kind, orientation, stored_turn):
    exif = Image.Exif()
    exif[0x0112] = orientation
    drawing = decode_drawing(encoded(CLEAN.rotate(stored_turn, expand=True), kind, exif=exif), "phone")
    assert drawing.shape == (400, 300)
    assert_is_the_chair(drawing)


@pytest.mark.parametrize(
    "array",
    [
        GREY,
        GREY[..., None],
        GREY.astype(np.int64),
        GREY.astype(np.uint16) * 257,
        GREY / 255,
        GREY.astype(np.float32),
        np.dstack([GREY] * 3) / 255,
        np.asarray(on_clear_ground("black")),
        np.asarray(on_clear_ground("black")) / 255,
        np.asfortranarray(GREY),
    ],
)
def test_arrays_give_the_very_drawing(array):
    np.testing.assert_allclose(read_drawing(array), GREY, atol=1)


@pytest.mark.parametrize("array", [GREY < 128, GREY >= 128, (GREY < 128).astype(np.uint8)])
def test_binary_arrays_of_either_polarity(array):
    np.testing.assert_array_equal(read_drawing(array), np.where(GREY < 128, 0, 255))


def png_claiming(width, height):
    data = bytearray(encoded(CLEAN))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


BAD_FILES = {
    "empty.png": (b"", "empty"),
    "notes.png": (b"a chair, please", "not a picture"),
    "script.png": (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
    "cut.png": (encoded(CLEAN)[:900], "damaged"),
    "white.png": (encoded(Image.new("L", (99, 99), 255)), "blank"),
    "black.jpg": (encoded(Image.new("RGB", (99, 99)), "JPEG"), "blank"),
    "clear.png": (encoded(Image.new("RGBA", (99, 99))), "blank"),
    "pixel.png": (encoded(Image.new("L", (1, 1))), "blank"),
    "large.png": (png_claiming(10_000, 10_000), "64 megapixels"),
    "vast.png": (png_claiming(90_000, 90_000), "64 megapixels"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files_are_named_with_the_cause(tmp_path, name):
    data, cause = BAD_FILES[name]
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=rf"\A\S*{name}: .*{cause}.*\Z"):
        read_drawing(tmp_path / name)


def test_missing_files_folders_and_huge_files(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"absent\.png: no such file"):
        read_drawing(tmp_path / "absent.png")
    with pytest.raises(InputError, match="is a directory"):
        read_drawing(tmp_path)
    CLEAN.save(tmp_path / "chair.bmp")
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match=r"chair\.bmp: .*larger than"):
        read_drawing(tmp_path / "chair.bmp")


@pytest.mark.parametrize(
    "array",
    [np.zeros(9), np.zeros((3, 40, 40)), np.zeros((0, 9)), np.full((9, 9), np.nan), np.full((9, 9), "a")],
)
def test_bad_arrays(array):
    with pytest.raises(InputError, match="the array: "):
        read_drawing(array)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF"])
def test_corrupted_files_are_read_or_refused(kind):
    rng = np.random.default_rng(0)
    for _ in range(25):
        data = np.frombuffer(encoded(CLEAN.reduce(5), kind), np.uint8).copy()
        data[rng.integers(200, size=2)] = rng.integers(8, size=2)
        try:
            assert decode_drawing(data.tobytes(), "x").dtype == np.uint8
        except InputError as error:
            assert "\n" not in str(error)


def test_reading_imports_nothing_heavy():
    code = "import sys, sketchzoo.sketches.reading, sketchzoo.sketches.framing; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"jax", "trimesh", "skimage"} & set(loaded.split())
