import pickle
import shutil

import numpy as np
import pytest
from mesh_files import CANONICAL_WEDGE, WEDGE, WEDGE_BUFFER, gltf, obj, off, write, write_tree

from sketchzoo.datasets.collections import open_collection
from sketchzoo.geometry.errors import InputError

X, Y, Z = WEDGE.T
V1 = obj(np.c_[Z, Y, -X])  # facing +X
V2 = obj(np.c_[-X, Y, -Z])  # facing −Z
Z_UP = np.c_[X, -Z, Y]  # facing −Y
CLASSES = b"PSB 1\n3 2\nseat 0 0\ndining_chair seat 1\n7\nlamp 0 1\n112\n"
CATALOGUE = b"""id#1=Maker#caf\\u00e9
name#1=Armchair with cushion
model#1=/maker/a/a.obj
modelRotation#1=1 0 0 0 0 1 0 -1 0
width#1=10
height#1=30
depth#1=20
"""


def names(sources):
    return [(source.category, source.id) for source in sources]


def assert_upright(sources):
    for source in pickle.loads(pickle.dumps(sources)):
        np.testing.assert_allclose(source.load().vertices, CANONICAL_WEDGE, atol=1e-12)


@pytest.mark.parametrize("container", ["download", "download.zip"])
@pytest.mark.parametrize(
    ("files", "expected", "identity"),
    [
        (
            {"v1/03001627/b2/model.obj": V1, "v1/02691156/a1/model.obj": V1, "v1/03001627/c/model.mtl": b""},
            [("airplane", "a1"), ("chair", "b2")],
            "shapenet/a1",
        ),
        ({"02691156/a1/models/model_normalized.obj": V2}, [("airplane", "a1")], "shapenet/a1"),
        (
            {
                "ModelNet10/chair/train/chair_0003.off": off(Z_UP),
                "ModelNet10/night_stand/test/night_stand_0201.off": off(np.c_[-Z, -X, Y]),
                "__MACOSX/ModelNet10/chair/train/._chair_0003.off": b"junk",
            },
            [("chair", "chair_0003"), ("night_stand", "night_stand_0201")],
            "modelnet/chair_0003",
        ),
        (
            {
                "benchmark/db/0/m7/m7.off": off(),
                "benchmark/db/0/m8/m8.off": off(),
                "benchmark/classification/v1/base/train.cla": CLASSES,
                "benchmark/classification/v1/coarse1/train.cla": b"PSB 1\n1 1\nfurniture 0 1\n7\n",
            },
            [("dining_chair", "m7"), ("unclassified", "m8")],
            "psb/m7",
        ),
    ],
    ids=["shapenet-v1", "shapenet-v2", "modelnet", "psb"],
)
def test_published_layouts(tmp_path, container, files, expected, identity):
    sources = open_collection(write_tree(tmp_path / container, files))
    assert names(sources) == expected and sources[0].identity() == identity
    assert_upright(sources)


def test_synset_zips_and_categories(tmp_path):
    for synset, shape in (("03001627", "both"), ("03636649", "light"), ("04256520", "both")):
        write_tree(tmp_path / f"{synset}.zip", {f"{synset}/{shape}/models/model_normalized.obj": V2})
    assert names(open_collection(tmp_path)) == [("chair", "both"), ("lamp", "light")]
    assert names(open_collection(tmp_path, categories=["Sofas", "03636649"])) == [
        ("lamp", "light"),
        ("sofa", "both"),
    ]
    assert_upright(open_collection(tmp_path / "03001627.zip", categories=["chair"]))
    with pytest.raises(InputError, match="no category 'airplane'; it has chair, lamp, sofa"):
        open_collection(tmp_path, categories=["chair", "airplane"])
    write(tmp_path / "04256520.zip", b"half a download")
    assert names(open_collection(tmp_path, categories=["lamp"])) == [("lamp", "light")]


def test_part_of_a_collection_opens_alone(tmp_path, monkeypatch):
    files = {"03001627/a/model.obj": V1, "chair/train/chair_0001.off": off(Z_UP), "db/0/m7/m7.off": off()}
    write_tree(tmp_path, files | {"classification/v1/base/train.cla": CLASSES})
    monkeypatch.chdir(tmp_path / "chair")
    for part in (".", "train/chair_0001.off", "../03001627"):
        assert_upright(open_collection(part, categories=["chair"]))
    assert names(open_collection("../db", categories=["seat"])) == [("dining_chair", "m7")]
    with pytest.raises(InputError, match="mixes the layouts shapenet-v1 and modelnet and psb"):
        open_collection(tmp_path)
    assert names(open_collection(tmp_path, "modelnet")) == [("chair", "chair_0001")]


def test_sweet_home_library_is_turned_and_stretched(tmp_path):
    files = {"PluginFurnitureCatalog.properties": CATALOGUE, "maker/a/a.obj": obj(Z_UP * [5, 1, 7])}
    library = write_tree(tmp_path / "Maker.sh3f", files)
    for path in (library, tmp_path):
        assert names(open_collection(path)) == [("chair", "Maker#café")]
        assert_upright(open_collection(path))
    write_tree(library, files | {"PluginFurnitureCatalog.properties": CATALOGUE.replace(b"width", b"w")})
    with pytest.raises(InputError, match="has no entry 'width#1'"):
        open_collection(library)


@pytest.mark.parametrize("container", ["mine", "mine.zip"])
def test_plain_folder_ids_and_categories(tmp_path, container):
    meshes = [
        "Cafe\u0301.OBJ",
        "lamps/a.obj",
        "chairs/A.obj",
        "chairs/old/b.obj",
        "c.obj",
        "20240101/d/model.obj",
    ]
    files = dict.fromkeys(meshes, obj()) | {"c.off": off(), "notes.txt": b"", "._c.obj": b""}
    sources = open_collection(write_tree(tmp_path / container, files))
    assert names(sources) == [
        ("20240101", "model"),
        ("chairs", "b"),
        ("chairs", "chairs/A"),
        ("lamps", "lamps/a"),
        ("mine", "Café"),
        ("mine", "c.obj"),
        ("mine", "c.off"),
    ]
    assert_upright(sources)


def test_axes_options(tmp_path):
    path = write(tmp_path / "a.obj", obj(Z_UP))
    assert_upright(open_collection(path, up="z", front="-y") + open_collection(path, up="Z"))
    with pytest.raises(InputError, match="parallel"):
        open_collection(path, up="z", front="z")


def test_digest_follows_content_and_axes_but_not_place(tmp_path):
    folder = write_tree(tmp_path / "a", {"scene.gltf": gltf("scene.bin"), "scene.bin": WEDGE_BUFFER})
    (first,) = open_collection(folder)
    (moved,) = open_collection(shutil.make_archive(str(tmp_path / "b"), "zip", folder), up="Y", front="z")
    (turned,) = open_collection(folder, front="x")
    assert first.digest() == moved.digest() != turned.digest()
    assert first.identity() == moved.identity() == turned.identity()
    assert_upright([moved])
    write(folder / "scene.bin", WEDGE_BUFFER[::-1])
    assert first.digest() != moved.digest() and first.identity() != moved.identity()


def test_bad_mesh_fails_only_when_loaded(tmp_path):
    sources = open_collection(
        write_tree(tmp_path, {"a.gltf": b"{", "b.gltf": gltf("gone.bin"), "c.off": b"OFF"})
    )
    assert len({source.digest() for source in sources}) == 3
    for source, culprit in zip(sources, ["a.gltf", "gone.bin", "c.off"], strict=True):
        with pytest.raises(InputError, match=culprit):
            source.load()


@pytest.mark.parametrize(
    ("name", "layout", "cause"),
    [
        ("gone", "auto", "no such file"),
        (".", "auto", "no meshes"),
        (".", "psb", "no psb"),
        (".", "v3", "choose"),
    ],
)
def test_nothing_to_open(tmp_path, name, layout, cause):
    with pytest.raises(InputError, match=cause):
        open_collection(tmp_path / name, layout)


@pytest.mark.parametrize(
    ("taken", "left_out"), [("a.obj", "b.fbx"), ("chair/train/chair_0001.off", "chair/mine.obj")]
)
def test_a_mesh_that_is_left_out_is_named(tmp_path, caplog, taken, left_out):
    assert len(open_collection(write_tree(tmp_path, {taken: b"a", left_out: b"b"}))) == 1
    assert left_out in caplog.text and taken not in caplog.text
