import pickle

import pytest
from mesh_files import write_tree

from sketchzoo.datasets.pairs import find_drawings
from sketchzoo.geometry.errors import InputError


def found(path, names, ids):
    """Each file holds its own name."""
    pairs = find_drawings(write_tree(path, {name: name.encode() for name in names}), ids)
    pairs = pickle.loads(pickle.dumps(pairs))
    groups = pairs.drawings | {None: pairs.unmatched}
    return {shape: [drawing.read().decode() for drawing in drawings] for shape, drawings in groups.items()}


@pytest.mark.parametrize("container", ["download", "ProSketch-3Dchair.zip"])
def test_prosketch_layout(tmp_path, container):
    kept = {"1a6f": ["set/png/1a6f-0.png", "set/svg/1a6f-45.svg"], "1a6f6": ["set/original/1A6F6_side.JPG"]}
    others = [
        "set/svg/1a6f-0.svg",
        "set/1a6f-0.jpg",
        "__MACOSX/set/._1a6f-9.png",
        "set/1a6f.txt",
        "set/ffff-0.png",
    ]
    names = [*kept["1a6f"], *kept["1a6f6"], *others]
    assert found(tmp_path / container, names, ["1a6f", "1a6f6", "undrawn"]) == kept | {
        None: ["set/ffff-0.png"]
    }


def test_own_pairs(tmp_path):
    expected = {
        "chair": ["chair_3.png"],
        "chair_1": ["chair/chair_1.png", "chair_1_2.png"],
        "7": ["7/1.png", "7/rough/2.png"],
        "1": ["front/1.png", "side/1.png", "1/12.png"],
        "12": ["12.png"],
        "café": ["Cafe\u0301-côté.webp"],
        "lamps/a": ["lamps/a-top.png"],
        None: ["chairs.png"],
    }
    names = [name for group in expected.values() for name in group]
    pairs = found(tmp_path, [*names, "masks/chair-00.png"], filter(None, expected))
    assert {key: sorted(group) for key, group in pairs.items()} == {k: sorted(v) for k, v in expected.items()}


def test_no_drawings(tmp_path):
    with pytest.raises(InputError, match="found no drawings"):
        found(tmp_path, ["a.obj"], ["a"])
