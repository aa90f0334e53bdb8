import collections
import dataclasses

import numpy as np
import pytest
from mesh_files import write

from sketchzoo.datasets.sources import ShapeSource
from sketchzoo.datasets.splits import assign_splits
from sketchzoo.geometry.errors import InputError


@dataclasses.dataclass(frozen=True)
class Named(ShapeSource):
    content: str = ""

    def load(self):
        raise AssertionError("splitting needs no mesh")

    def digest(self):
        return self.content or self.id


def shapes(count, category="chair"):
    return [Named(f"{category}_{index}", category) for index in range(count)]


def split_of(sources, **options):
    return {
        source.id: split for split, members in assign_splits(sources, **options).items() for source in members
    }


def sizes(sources, **options):
    return [len(members) for members in assign_splits(sources, **options).values()]


def lists(folder, **texts):
    return {split: write(folder / f"{split}.lst", text.encode()) for split, text in texts.items()}


def test_each_category_gives_500_or_a_share():
    splits = assign_splits(shapes(2318, "lamp") + shapes(40))
    counts = {split: collections.Counter(s.category for s in members) for split, members in splits.items()}
    assert counts == {
        "train": {"lamp": 1718, "chair": 26},
        "validation": {"lamp": 100, "chair": 4},
        "test": {"lamp": 500, "chair": 10},
    }


def test_tiny_collections_and_categories():
    assert [sizes(shapes(count)) for count in range(4)] == [[0, 0, 0], [1, 0, 0], [1, 0, 1], [1, 1, 1]]
    assert sizes([Named(str(index), str(index)) for index in range(20)]) == [13, 2, 5]
    assert sizes(shapes(20), test_count=0, validation_count=0) == [20, 0, 0]


def test_seed_matters_and_order_and_other_categories_do_not():
    chairs = shapes(60)
    assert split_of(chairs) == split_of(chairs[::-1]) != split_of(chairs, seed=1)
    assert split_of(chairs).items() <= split_of(shapes(30, "lamp") + chairs).items()


@pytest.mark.parametrize("seed", range(10))
def test_one_more_shape_moves_at_most_two_others(seed):
    before, after = (split_of(shapes(count), seed=seed, test_count=20) for count in (101, 102))
    assert sum(after[name] != split for name, split in before.items()) <= 2


@pytest.mark.parametrize("seed", range(10))
def test_identical_files_stay_together(seed):
    rng = np.random.default_rng(seed)
    sources = [Named(str(i), f"kind {rng.integers(2)}", f"content {rng.integers(50)}") for i in range(90)]
    assigned = split_of(sources, seed=seed, held_out=["3"])
    assert len(assigned) == 90 and assigned["3"] == "test" and len(set(assigned.values())) == 3
    assert len({(s.content, assigned[s.id]) for s in sources}) == len({s.content for s in sources})


def test_lists_as_people_save_them(tmp_path, caplog):
    sources = [*shapes(6), Named("café", "chair")]
    id_lists = lists(
        tmp_path,
        train="\ufeffchair_0\r\n\r\n chair_1 \r\nchair_0\r\nsofa_9",
        validation='"Cafe\u0301",\n',
        test="chair\\test\\chair_2.off\n03001627/chair_3\n",
    )
    assert split_of(sources, id_lists=id_lists) == {
        "chair_0": "train",
        "chair_1": "train",
        "café": "validation",
        "chair_2": "test",
        "chair_3": "test",
    }
    assert caplog.messages == [f"{id_lists['train']}: not in the collection: sofa_9"]


def test_missing_lists_are_drawn(tmp_path):
    assert sizes(shapes(30), id_lists=lists(tmp_path, test="chair_0")) == [26, 3, 1]
    training = "\n".join(f"chair_{index}" for index in range(1, 25))
    assert sizes(shapes(30), id_lists=lists(tmp_path, train=training, test="chair_0")) == [21, 3, 1]
    assert sizes(shapes(30), id_lists=lists(tmp_path, train=training), validation_count=0) == [24, 0, 6]


def test_held_out_shapes_and_twins_of_test_shapes_leave_training(tmp_path, caplog):
    sources = [*shapes(3), Named("copy", "chair", "chair_2")]
    id_lists = lists(tmp_path, train="chair_0\nchair_1\ncopy", validation="", test="chair_2")
    assigned = split_of(sources, id_lists=id_lists, held_out={"chair_1", "elsewhere"})
    assert assigned == {"chair_0": "train", "chair_1": "test", "chair_2": "test", "copy": "test"}
    assert "chair_2, copy are identical" in caplog.text
    assert sizes(shapes(40), held_out=["chair_5"]) == [26, 4, 10]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"train": "chair_1", "test": "CHAIR_1"}, r"test\.lst: CHAIR_1 is also in .*train\.lst"),
        ({"test": "m1\nm2"}, "m1, m2; its IDs look like chair_0"),
        ({"val": "chair_1"}, "'val' is not a split"),
    ],
)
def test_bad_lists(tmp_path, texts, cause):
    with pytest.raises(InputError, match=cause):
        assign_splits(shapes(5), id_lists=lists(tmp_path, **texts))
