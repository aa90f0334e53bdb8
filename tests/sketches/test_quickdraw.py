"""Quick, Draw! files hold one drawing, in any of the ways that people save it."""

import json

import numpy as np
import pytest
from drawings import CHAIR, assert_is_the_chair
from hypothesis import given, settings
from hypothesis import strategies as st

from sketchzoo.geometry.errors import InputError
from sketchzoo.sketches.reading import decode_drawing

STROKES = [np.transpose(stroke).tolist() for stroke in CHAIR]
RAW = [[[x * 3.7 - 900 for x in xs], [y * 3.7 + 0.5 for y in ys], list(range(len(xs)))] for xs, ys in STROKES]
LINE = json.dumps({"word": "chair", "drawing": STROKES})


@pytest.mark.parametrize(
    "data",
    [
        LINE.encode(),
        f"\r\n{LINE}\r\n\r\n".encode("utf-8-sig"),
        LINE.encode("utf-16"),
        f"[{LINE}]".encode(),
        json.dumps({"drawing": RAW}, indent=2).encode(),
        json.dumps([*STROKES, [[], []], [[75, 75], [210, 210]]]).encode(),
    ],
    ids=["line", "windows", "utf-16", "array", "raw and indented", "bare with empty strokes"],
)
@pytest.mark.parametrize("name", ["chair.ndjson", "chair.JSON"])
def test_ways_of_saving(data, name):
    assert_is_the_chair(decode_drawing(data, name))


REFUSED = {
    "holds 3 drawings": f"{LINE}\n" * 3,
    "holds 2 drawings": f"[{LINE}, {LINE}]",
    "too much for one drawing": f"{LINE}\n" * 20_000,
    "not valid JSON": LINE[:-5],
    "nested too deeply": "[" * 100_000,
    'no "drawing"': '{"word": "chair"}',
    "stroke 2 is not": "[[[0, 9], [0, 9]], [[0, 1, 2], [0, 1]]]",
    "stroke 1 is not": "[[[0, NaN], [0, 9]]]",
    "blank": '{"drawing": []}',
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals(cause):
    with pytest.raises(InputError, match=rf"\Achair\.ndjson: .*{cause}.*\Z"):
        decode_drawing(REFUSED[cause].encode(), "chair.ndjson")


NUMBERS = st.integers() | st.floats()
ANY_JSON = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.just("7"),
    lambda inner: st.lists(inner, max_size=3) | st.fixed_dictionaries({"drawing": inner}),
)
ANY_STROKES = st.lists(
    st.lists(st.tuples(NUMBERS, NUMBERS), min_size=1).map(lambda s: list(zip(*s, strict=True)))
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(ANY_JSON | ANY_STROKES)
def test_any_json_is_drawn_or_refused(value):
    try:
        drawing = decode_drawing(json.dumps(value).encode(), "x.json")
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert drawing.shape == (256, 256)
        assert drawing.min() < 128
