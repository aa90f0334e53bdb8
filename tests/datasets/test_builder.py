import dataclasses
import shutil
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import psutil
import pytest
import tensorflow_datasets as tfds
import trimesh
from PIL import Image
from processes import finish, start, wait_until
from tensorflow_datasets.proto import tf_example_pb2

from sketchzoo import datasets, geometry, sketches
from sketchzoo.datasets import records, shards, tables
from sketchzoo.geometry import InputError


def write_boxes(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        trimesh.creation.box((1, 0.3 + index / 50, 0.5)).export(folder / f"box{index:02}.obj")
    return folder


def recipe_of(folder, **settings):
    return datasets.Recipe({"train": datasets.open_collection(folder)}, **settings)


def raw_records(folder):
    """Every table's records, read by TFDS. They are parsed, since protobuf's order of fields varies."""
    found = {}
    for table in folder.glob("sketch_shapes/*/1.0.0"):
        builder = tfds.builder_from_directory(table)
        for split, source in builder.as_data_source(
            deserialize_method=tfds.decode.DeserializeMethod.RAW_BYTES
        ).items():
            found[table.parent.name, split] = [
                tf_example_pb2.Example.FromString(source[i]) for i in range(len(source))
            ]
    return found


@pytest.fixture
def quick_records(monkeypatch):
    """Two views a shape, for tests that need many shapes."""
    monkeypatch.setattr(records, "viewpoints", lambda *args: geometry.viewpoints(*args)[:2])
    monkeypatch.setattr(records, "is_inside", lambda mesh, points: points[:, 0] > 0)


def test_tfds_opens_every_table_with_geometry_stored_once_for_a_shape(chairs):
    sizes = {"naive": 48, "stylized": 48, "surface": 8, "occupancy": 24, "mesh": 1}
    for table, size in sizes.items():
        by_name = tfds.data_source(f"sketch_shapes/{table}", data_dir=chairs.folder)
        assert {split: len(source) for split, source in by_name.items()} == {
            "train": 4 * size,
            "validation": 3 * size,
            "test": 5 * size,
        }
    builder = tfds.builder_from_directory(chairs.folder / "sketch_shapes/stylized/1.0.0")
    record, shape = builder.as_data_source("test")[2 * 48 + 7], chairs.shapes("test")[2]
    assert (record["shape_id"].decode(), record["view"]) == (shape.id, 7)
    np.testing.assert_array_equal(
        record["sketch"][..., 0], chairs.read("stylized", shape, 7, ("sketch",))["sketch"]
    )


def test_tfds_opens_a_dataset_without_sketchzoo_or_tensorflow(chairs):
    program = f"""
import sys, tensorflow_datasets as tfds
source = tfds.data_source("sketch_shapes/naive", data_dir={str(chairs.folder)!r}, split="train")
print(source[0]["sketch"].shape, "tensorflow" in sys.modules, "sketchzoo.datasets" in sys.modules)
"""
    output = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout
    assert output.strip() == "(256, 256, 1) False False"


def test_a_boxs_records_agree_with_its_equations(tmp_path):
    builder = datasets.SketchShapes(
        recipe_of(write_boxes(tmp_path / "in", 1)), data_dir=tmp_path, config="surface"
    )
    builder.download_and_prepare()
    half = np.array([0.5, 0.15, 0.25])
    surface = builder.as_data_source("train")[3]
    np.testing.assert_allclose((np.abs(surface["points"]) / half).max(axis=1), 1, atol=2e-3)
    assert (np.sum(surface["points"] * surface["normals"], axis=1) > 0.14).all()

    dataset = datasets.Dataset(tmp_path)
    (shape,) = dataset.shapes("train")
    for kind in ("uniform", "near"):
        columns = (f"{kind}_points", f"{kind}_inside")
        points, inside = map(dataset.read("occupancy", shape, 5, columns).get, columns)
        beyond = (np.abs(points) - half).max(axis=1)
        assert inside[beyond < 0].all() and not inside[beyond > 0.007].any() and 0 < inside.mean() < 1

    view = dataset.read("naive", shape, 9, ("camera", "mask", "sketch"))
    corners = geometry.Camera(*view["camera"]).project(dataset.mesh(shape).vertices, 256)
    for picture, margin in ((view["mask"] > 0, 1.5), (view["sketch"] < 128, 2.5)):
        pixels = np.argwhere(picture)[:, ::-1] + 0.5
        np.testing.assert_allclose(
            [pixels.min(0), pixels.max(0)], [corners.min(0), corners.max(0)], atol=margin
        )


def test_bad_meshes_are_named_and_skipped_even_if_they_fill_a_shard(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(shards, "SMALLEST_SHARD", 1)
    folder = write_boxes(tmp_path / "in", 3)
    (folder / "box01.obj").write_text("v 0 0 0\nf 1 2")
    dataset = datasets.build_dataset(recipe_of(folder), tmp_path / "out", workers=1)
    assert [shape.id for shape in dataset.shapes("train")] == ["box00", "box02"]
    assert "box01.obj" in caplog.text and "box01.obj" in dataset.skipped[0]
    assert dataset.mesh(dataset.shapes("train")[1]).extents[1] == pytest.approx(0.34)
    source = tfds.data_source("sketch_shapes/mesh", data_dir=tmp_path / "out", split="train")
    assert [source[i]["shape_id"] for i in range(len(source))] == [b"box00", b"box02"]


def test_a_changed_input_or_setting_never_reuses_a_dataset(tmp_path, quick_records):
    folder, out = write_boxes(tmp_path / "in", 1), tmp_path / "out"
    first = datasets.build_dataset(recipe_of(folder), out, workers=1)
    shutil.move(folder, folder := tmp_path / "moved/in")
    assert datasets.build_dataset(recipe_of(folder), out, workers=1).fingerprint == first.fingerprint
    with pytest.raises(InputError, match="other inputs or settings"):
        datasets.build_dataset(recipe_of(folder, seed=1), out, workers=1)

    trimesh.creation.box((1, 0.9, 0.5)).export(folder / "box00.obj")
    with pytest.raises(InputError, match="other inputs or settings"):
        datasets.build_dataset(recipe_of(folder), out, workers=1)
    (out / "notes.txt").write_text("mine")
    rebuilt = datasets.build_dataset(recipe_of(folder), out, workers=1, overwrite=True)
    assert rebuilt.mesh(rebuilt.shapes("train")[0]).extents[1] == pytest.approx(0.9)
    assert (out / "notes.txt").exists()


@pytest.mark.parametrize("changed", [False, True])
def test_an_interrupted_build_keeps_what_it_finished_unless_the_input_changed(
    tmp_path, monkeypatch, quick_records, changed
):
    monkeypatch.setattr(shards, "SMALLEST_SHARD", 2)
    recipe, built, stop = recipe_of(write_boxes(tmp_path / "in", 5)), [], ["box03"]

    def watched(source, *args):
        if source.id in stop:
            raise KeyboardInterrupt(stop.pop())
        built.append(source.id)
        return records.shape_records(source, *args)

    monkeypatch.setattr(shards, "shape_records", watched)
    with pytest.raises(KeyboardInterrupt):
        datasets.build_dataset(recipe, tmp_path / "out", workers=1)
    with pytest.raises(InputError, match="no finished dataset"):
        datasets.Dataset(tmp_path / "out")
    built.clear()
    recipe = dataclasses.replace(recipe, seed=int(changed))
    datasets.build_dataset(recipe, tmp_path / "out", workers=1)
    assert len(built) == (5 if changed else 3)
    datasets.build_dataset(recipe, tmp_path / "unbroken", workers=1)
    assert raw_records(tmp_path / "out") == raw_records(tmp_path / "unbroken")


@pytest.mark.slow
def test_a_killed_parallel_build_resumes_to_the_records_of_a_serial_one(tmp_path):
    command = ["build", write_boxes(tmp_path / "in", 24), "--test-count=0", "--validation-count=0", "-o"]
    process = start(*command, tmp_path / "out", "--workers=2")
    wait_until((tmp_path / "out/.building/train-0.json").exists, process)
    family = psutil.Process(process.pid)
    for member in [family, *family.children(recursive=True)]:
        member.kill()
    process.communicate()
    assert "shapes are already built" in finish(start(*command, tmp_path / "out", "--workers=2"))
    finish(start(*command, tmp_path / "serial", "--workers=1"))
    assert raw_records(tmp_path / "out") == raw_records(tmp_path / "serial")


@pytest.mark.slow
def test_beam_gives_the_same_records_on_many_unequal_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SMALLEST_SHARD", 2)
    folder = write_boxes(tmp_path / "in", 23)
    for index in (2, 20):
        (folder / f"box{index:02}.obj").write_text(f"broken {index}")
    options = ["--runner=FnApiRunner", "--direct_running_mode=in_memory"]
    datasets.build_dataset(recipe_of(folder), tmp_path / "beam", beam_options=options)
    datasets.build_dataset(recipe_of(folder), tmp_path / "local", workers=1)
    info = tfds.builder_from_directory(tmp_path / "beam/sketch_shapes/mesh/1.0.0").info
    assert info.splits["train"].shard_lengths == [2, 1, *[2] * 8, 1, 1]
    assert raw_records(tmp_path / "beam") == raw_records(tmp_path / "local")


@pytest.mark.slow
def test_memory_stays_flat_as_the_collection_grows_tenfold(tmp_path, quick_records):
    def peak(count):
        recipe = recipe_of(write_boxes(tmp_path / f"in{count}", count))
        tracemalloc.start()
        datasets.build_dataset(recipe, tmp_path / f"out{count}", workers=1)
        bytes_at_peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return bytes_at_peak

    assert peak(40) < peak(4) + 2**21  # holding on to the records would add 40 MB


def test_a_dataset_in_a_bucket_is_built_and_read(tmp_path, bucket):
    recipe = recipe_of(write_boxes(tmp_path / "in", 1))
    remote = datasets.build_dataset(recipe, "gs://bucket/boxes", workers=1)
    assert remote.mesh(remote.shapes("train")[0]).extents == pytest.approx([1, 0.3, 0.5])
    assert "bucket/boxes/sketch_shapes/naive/1.0.0/dataset_info.json" in bucket.objects


def test_prosketch3d_is_paired_with_shapenet_and_kept_out_of_training(tmp_path, caplog):
    ids = ["1a6f615e8b1b5ae4dbbc9440457e303e", "2b70fe0b3669985c100bd20b85b3554", "3c", "4d", "5e"]
    for index, shape_id in enumerate(ids):
        (folder := tmp_path / "ShapeNetCore.v1/03001627" / shape_id).mkdir(parents=True)
        trimesh.creation.box((0.5, 0.4 + index / 10, 1)).export(folder / "model.obj")
    drawing = sketches.render(trimesh.creation.box())
    with zipfile.ZipFile(tmp_path / "ProSketch-3Dchair.zip", "w") as archive:
        for name in (f"{ids[0]}-front.png", f"{ids[0]}-side.jpg", f"{ids[1]}_45.png", "ffff-front.png"):
            with archive.open(f"ProSketch-3Dchair/{name}", "w") as file:
                Image.fromarray(drawing).save(file, "PNG" if name.endswith("png") else "JPEG")
        archive.writestr(
            f"ProSketch-3Dchair/{ids[0]}-45.svg",
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 99 99"><path d="M9 9H90V90" stroke="black"'
            ' fill="none"/></svg>',
        )
        archive.writestr(f"ProSketch-3Dchair/{ids[1]}_side.png", "not a picture")

    sources = datasets.open_collection(tmp_path / "ShapeNetCore.v1")
    recipe = datasets.plan_dataset(sources, drawings=str(tmp_path / "ProSketch-3Dchair.zip"), test_count=0)
    dataset = datasets.build_dataset(recipe, tmp_path / "out", workers=1)
    assert [(shape.id, shape.drawings) for shape in dataset.shapes("test")] == [(ids[0], 3), (ids[1], 1)]
    assert (
        "ffff-front.png" in caplog.text
        and f"{ids[1]}_side.png" in caplog.text
        and "ShapeNet" in dataset.credit
    )
    assert len(tfds.data_source("sketch_shapes/human", data_dir=tmp_path / "out", split="test")) == 4
    sketch = dataset.test_sketch(dataset.shapes("test")[1], "human")
    assert np.abs(sketch.astype(int) - drawing).mean() < 1


def test_a_damaged_or_newer_dataset_is_named(tmp_path, chairs):
    shutil.copytree(chairs.folder, tmp_path / "copy")
    dataset = datasets.Dataset(tmp_path / "copy")
    (tmp_path / "copy" / tables.shard_name("mesh", "test", 0, 1)).write_bytes(b"cut short")
    with pytest.raises(InputError, match=r"mesh/1.0.0/.*missing or damaged"):
        dataset.mesh(dataset.shapes("test")[0])
    (tmp_path / "copy/dataset.json").write_text('{"format_version": 99}')
    with pytest.raises(InputError, match="newer sketchzoo"):
        datasets.Dataset(tmp_path / "copy")
