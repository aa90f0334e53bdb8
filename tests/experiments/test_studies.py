import csv
import shutil

import numpy as np
import pytest
from tiny import get_config

from sketchzoo import datasets, experiments, zoo
from sketchzoo.app.main import run
from sketchzoo.experiments.config import flattened
from sketchzoo.experiments.studies.lab import BASELINES, Lab, Run
from sketchzoo.experiments.studies.tables import Measurement, table_rows


def scored(values):
    return [{"failure": "", "scores": {"chamfer_x1000": value, "fscore": -value}} for value in values]


def measured(seeds, constant, against=None):
    return Measurement(
        "m", "a", "b", ("chamfer_x1000", "fscore"), [*map(scored, seeds)], scored(constant), against
    )


def test_intervals_match_the_standard_error_and_changes_are_paired():
    rng = np.random.default_rng(0)
    shapes = rng.normal(5, 2, 400)
    baseline = measured([shapes], shapes + 9)
    chamfer, fscore = table_rows(measured([shapes - 0.05 + rng.normal(0, 0.1, 400)], shapes + 9, baseline))
    assert chamfer["high"] - chamfer["low"] == pytest.approx(2 * 1.96 * shapes.std() / 20, rel=0.1)
    assert chamfer["change_high"] - chamfer["change_low"] == pytest.approx(2 * 1.96 * 0.1 / 20, rel=0.15)
    assert (chamfer["finding"], fscore["finding"]) == ("lower (one seed)", "higher (one seed)")

    lucky = table_rows(measured([shapes - 0.6, shapes + 0.2, shapes + 0.1], shapes + 9, baseline))[0]
    assert lucky["finding"] == "no clear change" and lucky["seed_deviation"] == pytest.approx(0.436, abs=1e-3)


def test_the_luck_of_three_seeds_is_seldom_taken_for_a_change():
    rng = np.random.default_rng(0)

    def trained(against=None):
        return measured(rng.normal(0, 1, (3, 1)) + rng.normal(0, 0.1, (3, 30)), np.full(30, 99), against)

    assert (
        sum(table_rows(trained(trained()))[0]["finding"] != "no clear change" for _ in range(300))
        < 0.07 * 300
    )


def test_a_row_that_does_not_clearly_beat_the_constant_is_inconclusive():
    shapes = np.arange(20.0)
    barely = shapes + 0.1 + np.resize([3, -3], 20)
    rows = table_rows(measured([shapes], barely, measured([shapes + 50], barely)))
    assert [row["finding"] for row in rows] == ["inconclusive"] * 2
    assert [row["finding"] for row in table_rows(measured([shapes], shapes + 1))] == ["", ""]


@pytest.mark.parametrize("size", ["small", "paper"])
def test_a_variant_changes_only_its_own_settings(tmp_path, chairs, monkeypatch, size):
    monkeypatch.setattr(Lab, "checkpoint", lambda self, run: run.architecture)
    lab = Lab(str(chairs.folder), str(tmp_path), size, others=("more",))
    for model in BASELINES:
        plain = flattened(lab.config(Run(model, "stylized")).to_dict())
        assert plain["steps"] == experiments.load_config(f"{model}:paper").steps or size == "small"
        for variant, keys in {
            "naive": {"data.sketches.naive", "data.sketches.stylized"},
            "categories": {"data.path"},
            "regression": {"regression.weight"},
        }.items():
            varied = flattened(lab.config(Run(model, variant)).to_dict())
            assert {key for key in plain if plain[key] != varied[key]} == keys


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["stile"], "no such study"),
        (["categories"], "--others"),
        (["style", "--model=flat"], "flat is not one of"),
        (["style", "--category=lamp"], "category lamp"),
        (["style", "--config.stepz=3"], "did you mean steps"),
        (["style", "--config.seed=3"], "is set by the studies"),
        (["masks", "--helper=psgn.chairs"], "not a psgn"),
        (["techniques", "--model=tmnet"], "has none of tmnet"),
    ],
)
def test_a_mistake_is_found_before_any_training(tmp_path, chairs, capsys, words, cause):
    folders = [f"--workdir={tmp_path / 'work'}", f"--output={tmp_path}"]
    assert run(["study", words[0], str(chairs.folder), *words[1:], *folders]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "work").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("unoptimized")
def test_all_studies_share_runs_and_a_second_time_repeat_no_work(tmp_path, chairs, capsys):
    lamps = datasets.procedural_sources("lamp", 3)
    datasets.build_dataset(
        datasets.Recipe({"train": lamps[:2], "test": lamps[2:]}), tmp_path / "lamps", workers=1
    )
    tiny = {key: value for name in ("psgn", "mask") for key, value in get_config(name).model.items()}
    shrunk = (
        "sketch_size",
        "encoder_widths",
        "encoder_depths",
        "points",
        "reference_points",
        "generator_widths",
    )
    settings = {f"model.{key}": tiny[key] for key in shrunk}
    settings |= {"steps": 2, "batch_size": 4, "data.validation_views": 0, "regression.points": 64}
    command = [
        *(
            "study",
            "all",
            shutil.copytree(chairs.folder, tmp_path / "chairs"),
            "--others",
            tmp_path / "lamps",
        ),
        *(
            "--workdir",
            tmp_path,
            "-o",
            tmp_path,
            "--model=psgn",
            "--psgn-seeds=1",
            "--helper=simplifier.chairs",
        ),
        *(f"--config.{key}={value}" for key, value in settings.items()),
    ]
    assert not run(list(map(str, command)))
    variants = (
        "naive",
        "stylized",
        "unified",
        "categories",
        "mask",
        "regression",
        "mask-regression",
    )
    assert {path.name for path in (tmp_path / "runs").iterdir()} == {"mask-stylized-0"} | {
        f"psgn-{v}-0" for v in variants
    }
    tables = {path.stem: path.read_text() for path in tmp_path.glob("*.csv")}
    assert len(tables) == 6 and all((tmp_path / f"{name}.png").exists() for name in tables)

    rows = list(csv.DictReader(tables["style"].splitlines()))
    (row,) = (
        r for r in rows if (r["trained_on"], r["tested_on"], r["metric"]) == ("naive", "stylized", "emd")
    )
    report = experiments.evaluate(zoo.load(tmp_path / "checkpoints/psgn-naive-0"), chairs.folder)
    assert float(row["mean"]) == pytest.approx(report.summary["metrics"]["emd"]["mean"], rel=1e-3)
    assert {row["finding"] for row in rows if row["metric"] == "chamfer_x1000"} == {
        "inconclusive"
    }  # two steps

    assert "Scoring" in capsys.readouterr().err
    assert not run(list(map(str, command)))
    assert not {"Scoring", "Starting"} & set(capsys.readouterr().err.split())
    assert tables == {path.stem: path.read_text() for path in tmp_path.glob("*.csv")}
