"""SVGs are drawn as a viewer would, within limits, and read no other file."""

import base64

import numpy as np
import pytest
from drawings import CHAIR, assert_is_the_chair, chair, encoded

from sketchzoo.geometry.errors import InputError
from sketchzoo.sketches import svg
from sketchzoo.sketches.reading import decode_drawing

PAGE = 'width="300" height="400"'
BOX = 'viewBox="0 0 300 400"'
LINES = "".join(f'<polyline points="{" ".join(f"{x},{y}" for x, y in stroke)}"/>' for stroke in CHAIR)
INK = f'<g id="chair" fill="none" stroke="black" stroke-width="3">{LINES}</g>'


def document(body=INK, size=PAGE, prologue=""):
    return f'{prologue}<svg xmlns="http://www.w3.org/2000/svg" {size}>{body}</svg>'


def read(text, encoding="utf-8"):
    return decode_drawing(text.encode(encoding), "chair.SVG")


@pytest.mark.parametrize(
    ("size", "shape"),
    [
        (PAGE, (400, 300)),
        (BOX, (400, 300)),
        (f'{PAGE} viewBox="[0, 0, 300, 400]"', (400, 300)),
        (f'width="100%" height="100%" {BOX}', (400, 300)),
        (f'width="210mm" height="297mm" {BOX}', (1123, 794)),
        (f'width="3in" height="288pt" {BOX}', (384, 288)),
        (f'width="18" height="24" {BOX}', (1024, 768)),
        (f'width="3e6" height="4e6" {BOX}', (1024, 768)),
        (f'width="2em" {BOX}', None),
        ("", None),
    ],
)
def test_page_sizes(size, shape):
    drawing = read(document(size=size))
    assert shape is None or drawing.shape == shape
    assert_is_the_chair(drawing)


@pytest.mark.parametrize(
    "text",
    [
        document(INK.replace("black", "white")),
        document('<rect width="300" height="400"/>' + INK.replace("black", "white")),
        document(INK.replace('"3"', '"0.2"')),
        document(
            f"<style>g > polyline {{ fill: none; stroke: teal; stroke-width: 3 }}</style><g>{LINES}</g>"
        ),
        document(INK.replace("black", "&ink;"), prologue='<!DOCTYPE svg [<!ENTITY ink "black">]>'),
        document(
            prologue='\n<?xml version="1.0"?><!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd">'
        ),
        document(
            f'<image {PAGE} href="data:image/png;base64,{base64.b64encode(encoded(chair())).decode()}"/>'
        ),
        f'<svg {PAGE}><defs>{INK}</defs><use xlink:href="#chair"/></svg>',
    ],
    ids=["white", "dark page", "hairline", "css", "entity", "doctype", "embedded", "no namespaces"],
)
def test_ways_of_writing(text):
    assert_is_the_chair(read(text))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_encodings(encoding):
    prologue = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>'
    assert_is_the_chair(read(document(f"<title>Sillón</title>{INK}", prologue=prologue), encoding))


def test_other_files_are_never_drawn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("other.png", "#other.png"):
        chair().save(name)
    (tmp_path / "other.svg").write_text(document())
    inner = base64.b64encode(document(f'<image {PAGE} href="{tmp_path}/other.png"/>').encode()).decode()
    for body in (
        f'<image {PAGE} href="{tmp_path}/other.png"/>',
        f'<image {PAGE} xlink:href="other.svg"/>',
        f'<image {PAGE} href="#other.png"/>',
        f'<s:image xmlns:s="http://www.w3.org/2000/svg" {PAGE} href="other.png"/>',
        f'<image {PAGE} href="data:image/svg+xml;base64,{inner}"/>',
        f'<filter id="f"><feImage href="other.png"/></filter><rect {PAGE} filter="url(#f)"/>',
        '<use href="other.svg#chair"/>',
    ):
        with pytest.raises(InputError, match="blank"):
            read(document(body))


def doubling(pattern, levels):
    return "".join(pattern.format(this=level + 1, last=level) for level in range(levels))


REFUSED = {
    "larger than 10 MB": document(" " * 10_000_001),
    "nested more than 100": document("<g>" * 101 + "</g>" * 101),
    "refers to itself": document('<g id="a"><use href="#a"/></g>'),
    "more than 100,000 elements": document("<g/>" * 100_001),
    "<use> repeats": document(
        doubling('<g id="g{this}"><use href="#g{last}"/><use href="#g{last}"/></g>', 30)
    ),
    "entities are nested": document(
        "&e40;", prologue=f"<!DOCTYPE svg [{doubling('''<!ENTITY e{this} '&e{last};&e{last};'>''', 40)}]>"
    ),
    "expand past 10 MB": document("&e;" * 9000, prologue=f'<!DOCTYPE svg [<!ENTITY e "{"x" * 9000}">]>'),
    "another file": document("&e;", prologue='<!DOCTYPE svg [<!ENTITY e SYSTEM "other.svg">]>'),
    "not a valid SVG": document()[:-20],
    "root element is <html>": "<html/>",
    "cannot be drawn": document(size='width="0" height="0"'),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals(cause):
    with pytest.raises(InputError, match=rf"\Achair\.SVG: .*{cause}.*\Z"):
        read(REFUSED[cause])


@pytest.mark.parametrize(
    ("limit", "value", "cause"), [("MAX_MEMORY", 150_000_000, "memory"), ("MAX_SECONDS", 0.001, "s to draw")]
)
def test_drawing_is_capped(monkeypatch, limit, value, cause):
    monkeypatch.setattr(svg, limit, value)
    layers = '<g opacity="0.9">' * 8 + f"<rect {PAGE}/>" + "</g>" * 8
    with pytest.raises(InputError, match=cause):
        read(document(layers, f'width="3000" height="4000" {BOX}'))


def test_mangled_documents_are_read_or_refused():
    rng = np.random.default_rng(0)
    for _ in range(60):
        text = list(document(f'<defs>{INK}</defs><use href="#chair"/>', f"{PAGE} {BOX}"))
        text[rng.integers(rng.choice([100, len(text)]))] = rng.choice([*'<>&"#:%-.e0 \0é', ""])
        try:
            assert read("".join(text)).min() < 128
        except InputError as error:
            assert "\n" not in str(error)
