import numpy as np
import pytest
from mesh_files import write

from sketchzoo.datasets.classification import read_classification
from sketchzoo.geometry.errors import InputError


@pytest.mark.parametrize("seed", range(10))
def test_random_trees_come_back(tmp_path, seed):
    rng = np.random.default_rng(seed)
    lineages, expected, lines = [()], {}, []
    for index in range(8):
        ancestors = lineages[rng.integers(len(lineages))]
        lineages.append((f"class_{index}", *ancestors))
        models = [100 * index + model for model in range(rng.integers(4))]
        lines += ["", f"class_{index} \t{(*ancestors, 0)[0]} {len(models)} ", *map(str, models)]
        expected |= {f"m{model}": lineages[-1] for model in models}
    text = rng.choice(["\n", "\r\n", "\r"]).join(["PSB 1", f"8 {len(expected)}", *lines])
    assert (
        read_classification(write(tmp_path / "a.cla", text.encode(rng.choice(["utf-8", "utf-8-sig"]))))
        == expected
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must begin"),
        ("PSB 1\n1 1\nchair seat 1\n4", "line 3: the parent class seat"),
        ("PSB 1\n1 2\nchair 0 2\n4", "chair does not have as many"),
        ("PSB 1\n1 2\nchair 0 2\n4\n4", "line 5"),
        ("PSB 1\n2 2\nchair 0 1\n4", "states 2 models and lists 1"),
    ],
)
def test_bad_files(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_classification(write(tmp_path / "a.cla", text.encode()))
