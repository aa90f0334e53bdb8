"""Indexing, searching and feedback, as a user meets them."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

from sketchzoo import datasets, experiments, retrieval, sketches
from sketchzoo.app.main import run
from sketchzoo.geometry import InputError
from sketchzoo.retrieval import indexing
from sketchzoo.retrieval.feedback import Feedback
from sketchzoo.retrieval.views import draw_views, named_view

MESHES = {
    f"{category}/{number}.ply": source.load()
    for category in ("chair", "lamp", "airplane")
    for number, source in enumerate(datasets.procedural_sources(category, 2, seed=77))
}
CHAIR, OTHER_CHAIR, LAMP = "chair/0.ply", "chair/1.ply", "lamp/0.ply"


def drawing(name, azimuth=50):
    return sketches.render(MESHES[name], azimuth, 15, "stylized")


def names(hits):
    return ["/".join(Path(hit.path).parts[-2:]) for hit in hits]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Holds `meshes`, and an index of them for each descriptor."""
    folder = tmp_path_factory.mktemp("library")
    for name, mesh in MESHES.items():
        (folder / "meshes" / name).parent.mkdir(parents=True, exist_ok=True)
        mesh.export(folder / "meshes" / name)
    retrieval.update_index(folder / "meshes", folder / "index")
    retrieval.update_index(folder / "meshes", folder / "gabor", descriptor="gabor")
    return folder


@pytest.fixture
def here(tmp_path, built, monkeypatch):
    """The working directory is a copy of `built`, so every test also moves an index with its meshes."""
    monkeypatch.chdir(shutil.copytree(built, tmp_path / "copy"))
    Image.fromarray(drawing(CHAIR)).save("chair.png")
    return Path.cwd()


@pytest.mark.parametrize("folder", ["index", "gabor"])
def test_a_sketch_finds_its_mesh_from_any_viewpoint_and_from_each_named_view(here, folder):
    index = retrieval.open(folder)
    for name, mesh in MESHES.items():
        views = draw_views(mesh)
        three = {view: views[named_view(view)[0]] for view in ("front", "side", "top")}
        for query in (
            three,
            {"front": three["front"]},
            {"side": three["side"][:, ::-1]},
            {"top": three["top"]},
        ):
            assert names(index.search(k=1, **query)) == [name]
    found = [
        names(index.search(drawing(name, azimuth), 1)) == [name] for name in MESHES for azimuth in (45, 310)
    ]
    assert sum(found) >= 10

    hits = index.search("chair.png", k=99)
    assert len(hits) == 6 and [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all(
        Path(hit.path).is_relative_to(here) and Image.open(hit.thumbnail).size == (128, 128) for hit in hits
    )


def test_three_views_must_fit_one_pose(here):
    views, index = draw_views(MESHES[CHAIR]), retrieval.open("gabor")
    front, side, top = (views[named_view(view)[0]] for view in ("front", "side", "top"))
    right, swapped = (
        index.search(front=front, side=b, top=c)[0].score for b, c in ((side, top), (top, side))
    )
    assert right > 0.95 and swapped < right - 0.2


def test_a_mesh_may_lie_in_any_pose_and_at_any_size(here):
    mesh, before = MESHES[CHAIR], retrieval.open("index").search("chair.png", 1)[0]
    vertices = 1000 * mesh.vertices @ Rotation.random(rng=1).as_matrix() + 5000
    trimesh.Trimesh(vertices, mesh.faces, process=False).export(f"meshes/{CHAIR}")
    assert retrieval.update_index("meshes", "index").drawn == 1
    after = retrieval.open("index").search("chair.png", 1)[0]
    assert names([before, after]) == [CHAIR] * 2 and after.score == pytest.approx(before.score, abs=0.05)


def test_an_update_draws_only_what_is_new_and_an_open_index_follows(here, caplog):
    index = retrieval.open("index")
    assert (
        str(retrieval.update_index("meshes", "index")) == "6 meshes: 0 new or changed, 0 removed, 0 skipped"
    )
    Path(f"meshes/{CHAIR}").unlink()
    Path("meshes/lamp/1.ply").rename("meshes/lamp/renamed ü.ply")
    trimesh.creation.box().export(f"meshes/{LAMP}")
    Path("meshes/broken.obj").write_text("v 0 0 0")
    assert len(index.search("chair.png")) == 4
    assert "0.ply is gone" in caplog.text and "0.ply has changed" in caplog.text

    update = retrieval.update_index("meshes", "index")
    assert (update.meshes, update.drawn, update.removed) == (5, 1, 1) and "broken.obj" in update.skipped[0]
    assert "lamp/renamed ü.ply" in names(index.search("chair.png"))
    assert names(index.search(sketches.render(trimesh.creation.box()), 1)) == [LAMP]
    assert len(list(Path("index/thumbnails").iterdir())) == 5


def test_a_second_folder_or_a_zip_adds_and_a_subfolder_removes_nothing_else(here):
    with zipfile.ZipFile("more.zip", "w") as archive:
        archive.writestr("toys/box.stl", trimesh.creation.box().export(file_type="stl"))
    assert retrieval.update_index("more.zip", "index").meshes == 7
    assert retrieval.update_index("meshes/chair", "index").meshes == 7
    assert retrieval.update_index("meshes", "index").meshes == 7
    assert (
        retrieval.open("index")
        .search(sketches.render(trimesh.creation.box()))[0]
        .path.endswith("more.zip/toys/box.stl")
    )
    zipfile.ZipFile("more.zip", "w").close()
    assert len(retrieval.open("index").search("chair.png")) == 6


def test_the_index_or_the_meshes_may_move_alone(here, caplog):
    retrieval.update_index("meshes", "index")
    retrieval.open("index").feedback("chair.png", user="ada", chose=LAMP)
    moved = shutil.move("index", here.parent / "elsewhere" / "deeper")
    assert retrieval.open(moved).search("chair.png")[0].path == str(here / "meshes" / CHAIR)
    shutil.move("meshes", "library")
    assert len(retrieval.open(moved).search("chair.png")) == 6 and "index its new place" in caplog.text
    assert str(retrieval.update_index("library", moved)).startswith("6 meshes: 0 new")
    assert retrieval.open(moved).search("chair.png", user="ada")[0].path == str(here / "library" / LAMP)


def test_a_moved_folder_leaves_nothing_behind_and_a_deleted_one_can_be_dropped(here):
    retrieval.update_index("meshes", "index")
    shutil.move("meshes", "library")
    Path(f"library/{CHAIR}").unlink()
    trimesh.creation.box().export(f"library/{LAMP}")
    assert str(retrieval.update_index("library", "index")).startswith("5 meshes: 1 new or changed, 1 removed")
    shutil.rmtree("library/lamp")
    assert not run(["index", "library/lamp", "-o", "index", "--remove"])
    assert len(retrieval.open("index").paths) == 3


def test_files_of_one_name_are_told_apart(here):
    for folder, side in (("one", 1), ("two", 2)):
        Path(folder).mkdir()
        trimesh.creation.box((1, 1, side)).export(Path(folder, os.fsdecode(b"caf\xe9.stl")))
        retrieval.update_index(folder, "gabor", up="z")
    (first,), index = Path("one").iterdir(), retrieval.open("gabor")
    index.feedback("chair.png", user="ada", chose=first)
    trimesh.creation.box((1, 1, 3)).export(first)
    assert [retrieval.update_index(folder, "gabor").drawn for folder in ("one", "two")] == [
        1,
        0,
    ]  # `up` stays
    assert index.search("chair.png", user="ada")[0].path == str(here / first)
    assert not run(["search", "gabor", "chair.png", "--preview", "hits.png"])


def test_a_failed_change_of_descriptor_changes_nothing(here):
    before = retrieval.open("index").search("chair.png")
    Path("bad").mkdir()
    Path("bad/a.obj").write_text("")
    with pytest.raises(InputError, match="its descriptor cannot change"):
        retrieval.update_index("bad", "index", descriptor="gabor")
    assert retrieval.open("index").search("chair.png") == before


def test_an_interrupted_update_keeps_the_old_index_and_its_own_work(here, monkeypatch):
    for number in range(3):
        trimesh.creation.box((1, 2, 3 + number)).export(f"meshes/box{number}.stl")
    draw = indexing._draw

    def fail_at_the_last(source, prepare):
        if source.id == "box2":
            raise KeyboardInterrupt
        return draw(source, prepare)

    with monkeypatch.context() as patch:
        patch.setattr(indexing, "_draw", fail_at_the_last)
        assert run(["index", "meshes", "-o", "index"]) == 130
    assert len(retrieval.open("index").paths) == 6
    assert str(retrieval.update_index("meshes", "index")).startswith("9 meshes: 1 new")


@pytest.mark.parametrize("folder", ["index", "gabor"])
def test_feedback_counts_at_that_users_next_search_and_for_no_one_else(here, folder):
    index, name = retrieval.open(folder), "Robert'); DROP TABLE choices;--"
    plain = index.search("chair.png")
    assert not run(["feedback", folder, "--user", name, "--chose", OTHER_CHAIR, "chair.png"])
    assert (
        names(plain)[0] == CHAIR
        and names(index.search("chair.png", user=f" {name.upper()}"))[0] == OTHER_CHAIR
    )
    assert (
        index.search("chair.png", user="new")
        == plain
        == index.search("chair.png", user=name, fusion="content")
    )
    assert names(index.search(drawing(LAMP), user=name))[0] == LAMP


def test_the_papers_fusion_raises_the_chosen_cluster_and_follows_new_feedback(here):
    index = retrieval.open("index")

    def gains():
        plain, personal = (
            {hit.path: hit.score for hit in index.search("chair.png", user="ada", fusion=fusion)}
            for fusion in ("content", "paper")
        )
        return {
            name: personal[path] - plain[path] for name in MESHES for path in plain if path.endswith(name)
        }

    assert not any(gains().values())
    index.feedback(drawing(CHAIR), user="bob", chose=CHAIR)
    index.feedback("chair.png", user="ada", chose=LAMP)
    once = gains()
    for _ in range(3):
        index.feedback("chair.png", user="ada", chose=LAMP)
    assert gains()[LAMP] > once[LAMP] > max(once[CHAIR], once["airplane/0.ply"])


def test_feedback_survives_renaming_editing_absence_and_another_descriptor(here):
    def first():
        return names(retrieval.open("index").search("chair.png", 1, user="ada"))[0]

    retrieval.open("index").feedback(
        "chair.png", user="ada", chose=retrieval.open("index").search(drawing(LAMP))[0]
    )
    Path(f"meshes/{LAMP}").rename("aside.ply")
    retrieval.update_index("meshes", "index")
    assert first() == CHAIR
    Path("aside.ply").rename("meshes/lamp/new.ply")
    retrieval.update_index("meshes", "index")
    assert first() == "lamp/new.ply"
    Path("meshes/lamp/new.ply").rename(f"meshes/{LAMP}")
    retrieval.update_index("meshes", "index")
    retrieval.open("index").feedback("chair.png", user="ada", chose=LAMP)
    Path(f"meshes/{LAMP}").rename("meshes/lamp/new.ply")
    retrieval.update_index("meshes", "index")
    trimesh.creation.box().export("meshes/lamp/new.ply")
    assert retrieval.update_index("meshes", "index", descriptor="gabor").drawn == 6
    assert first() == "lamp/new.ply" and len(list(Path("index").glob("descriptor-*"))) == 1


WRITER = """
import sys, pathlib, numpy
from sketchzoo.retrieval.feedback import Feedback
page = numpy.random.default_rng(0).integers(256, size=(64, 64), dtype="uint8")
for number in range(int(sys.argv[2])):
    Feedback(pathlib.Path("index")).add(sys.argv[1], "id", "hash", {"front": page, "side": page})
    print(flush=True)
"""


def test_feedback_survives_concurrent_writers_and_kills(here):
    counts = {"a": 40, "b": 40, "killed": 10**6, "killed too": 10**6}
    writers = {
        user: subprocess.Popen([sys.executable, "-c", WRITER, user, str(n)], stdout=subprocess.PIPE)
        for user, n in counts.items()
    }
    for user, writer in writers.items():
        if "killed" in user:
            assert all(writer.stdout.readline() for _ in range(10))
            writer.kill()
    confirmed = {
        user: len(writer.communicate()[0]) + 10 * ("killed" in user) for user, writer in writers.items()
    }
    store = Feedback(Path("index"))
    assert (confirmed["a"], confirmed["b"]) == (40, 40)
    assert all(len(store.choices(user)) >= count for user, count in confirmed.items())
    assert {tuple(views) for views in store.drawings([c.id for c in store.choices()]).values()} == {
        ("front", "side")
    }


@pytest.mark.parametrize("file", ["index.sqlite", "feedback.sqlite"])
def test_a_newer_or_damaged_database_is_named_and_left_alone(here, file):
    retrieval.open("index").feedback("chair.png", user="ada", chose=CHAIR)
    with contextlib.closing(sqlite3.connect(f"index/{file}")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match=f"{file}: has format 2"):
        retrieval.open("index").search("chair.png", user="ada")
    Path("index", file).write_text("not a database, but long enough to be taken for one")
    with pytest.raises(InputError, match=f"{file}: file is not a database"):
        retrieval.open("index").feedback("chair.png", user="ada", chose=CHAIR)
    assert Path("index", file).read_text().startswith("not a")


def test_the_command_prints_json_and_saves_thumbnails(here, capsys):
    assert not run(["search", "index", "-k", "2", "chair.png", "--json", "--preview", "hits.png"])
    expected = retrieval.open("index").search("chair.png", 2)
    assert [retrieval.Hit(**hit) for hit in json.loads(capsys.readouterr().out)] == expected
    assert Image.open("hits.png").width == 320


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("index empty -o new", "empty: found no meshes"),
        ("index bad -o new", "bad: no mesh could be read"),
        ("index meshes -o meshes", "is not an index"),
        ("index meshes -o new --descriptor psgn.chairs", "is no descriptor"),
        ("search meshes chair.png", "no index here"),
        ("search index", "no sketch was given"),
        ("search index blank.png", "blank.png: the page is blank"),
        ("search index chair.png --preview chair.png", "would overwrite"),
        ("search index chair.png --user=", "a name has"),
        ("feedback index chair.png --user a --chose 0.ply", "could be airplane/0.ply or chair/0.ply"),
        ("feedback index chair.png --user a --chose air/0.ply", "is not in the index"),
        ("feedback index --user a --chose chair/0.ply", "no sketch was given"),
    ],
)
def test_a_mistake_is_named(here, capsys, command, cause):
    for folder in ("empty", "bad"):
        Path(folder).mkdir()
    Path("bad/a.obj").write_text("")
    Image.new("L", (50, 50), 255).save("blank.png")
    assert run(command.split()) == 2
    assert cause in capsys.readouterr().err.splitlines()[-1] and not Path("index/feedback.sqlite").exists()


def test_an_index_is_scored_by_folders_or_by_a_cla_file(here):
    for number, name in enumerate(MESHES):
        Path("sketches", name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(drawing(name)).save(Path("sketches", name).with_suffix(".png"))
        Path("numbered").mkdir(exist_ok=True)
        shutil.copy(f"meshes/{name}", f"numbered/m{number}.ply")
    assert not run(["score-search", "index", "sketches", "-o", "report"])
    assert Path("report/precision-recall.png").exists()
    assert json.loads(Path("report/summary.json").read_text())["metrics"]["first_tier"]["mean"] > 0.8

    # The classes of chairs and lamps are swapped here, and airplanes are found through their parent class.
    Path("a.cla").write_text(
        "PSB 1\n4 6\nlamp 0 2\n0\n1\nchair 0 2\n2\n3\nairplane 0 0\njet airplane 2\n4\n5\n"
    )
    retrieval.update_index("numbered", "other")
    rows = experiments.score_search("other", "sketches", ["a.cla"]).rows
    assert [row["scores"]["nearest_neighbour"] for row in rows] == [
        row["category"] == "airplane" for row in rows
    ]
    assert np.isfinite([row["precisions"] for row in rows]).all() and len(rows) == 6
