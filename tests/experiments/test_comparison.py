import csv
import shutil

import pytest
from PIL import Image

from sketchzoo import experiments, geometry, zoo
from sketchzoo.app.main import run
from sketchzoo.geometry import InputError
from sketchzoo.zoo.cards import locate


def test_the_table_galleries_and_cards_hold_each_models_own_scores(tmp_path, chairs, checkpoint, capsys):
    shutil.copytree(checkpoint, tmp_path / "=own")
    shutil.copytree(locate("psgn.chairs"), tmp_path / "shipped")
    for folder in ("drawn", "photos"):
        (tmp_path / folder).mkdir()
    for shape in chairs.shapes("validation")[:2]:
        Image.fromarray(chairs.test_sketch(shape, "naive")).save(tmp_path / f"drawn/{shape.id}.png")
        Image.fromarray(geometry.shade(chairs.mesh(shape))).save(tmp_path / f"photos/{shape.id}.png")
    words = ["compare", chairs.folder, tmp_path / "=own", tmp_path / "shipped", "-o", tmp_path / "out"]
    words += [
        "--drawings",
        tmp_path / "drawn",
        "--sketches",
        tmp_path / "drawn",
        "--photos",
        tmp_path / "photos",
    ]
    assert not run([*map(str, words), "--split=validation", "--record"])

    rows = list(csv.DictReader((tmp_path / "out/table.csv").read_text().splitlines()))
    means = {(r["model"], r["sketches"], r["metric"]): float(r["mean"]) for r in rows}
    alone = experiments.evaluate(zoo.load("psgn.chairs"), chairs.folder, split="validation").summary
    expected = alone["metrics"]["chamfer_x1000"]["mean"]
    assert means["shipped", "stylized", "chamfer_x1000"] == pytest.approx(expected, rel=1e-3)
    for sketches, metric in (("drawn", "chamfer_x1000"), ("drawn", "silhouette_x1000")):
        assert means["shipped", sketches, metric] < means["'=own", sketches, metric]

    table = (tmp_path / "out/table.md").read_text(encoding="utf-8")
    assert table == capsys.readouterr().out and f"| shipped | {expected:.2f} (" in table
    sizes = [Image.open(tmp_path / f"out/{name}.png").size for name in ("stylized", "drawings", "human")]
    assert sizes == [(4 * 160, shapes * 174) for shapes in (3, 2, 2)]
    labels = [score["label"] for score in zoo.load(tmp_path / "=own").card.scores]
    assert labels == ["validation shapes, stylized", "validation shapes, drawn", "drawn"]


def test_a_mistake_is_found_before_any_scoring(tmp_path, chairs, checkpoint):
    with pytest.raises(InputError, match="go together"):
        experiments.compare(chairs.folder, [checkpoint], output=tmp_path / "out", sketches=tmp_path)
    with pytest.raises(InputError, match="absent"):
        experiments.compare(chairs.folder, [checkpoint, "absent"], output=tmp_path / "out")
    assert not (tmp_path / "out").exists()
