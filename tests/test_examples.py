"""The programs in examples/, run as their docstrings say."""

import csv
import subprocess
import sys
from pathlib import Path

import pytest
import trimesh
from processes import finish, start

EXAMPLES = Path(__file__).parent.parent / "examples"
pytestmark = pytest.mark.slow


def python(*args):
    subprocess.run([sys.executable, *map(str, args)], check=True)


def test_a_model_from_outside_trains_exports_and_reconstructs(tmp_path, chairs):
    settings = ["--config.steps=10", "--config.batch_size=4", f"--config.data.path={chairs.folder}"]
    finish(start("train", f"--config={EXAMPLES}/own_model.py", *settings, f"--workdir={tmp_path}/run"))
    finish(start("export", tmp_path / "run", "-o", tmp_path / "boxes"))
    python(EXAMPLES / "own_model.py", tmp_path / "boxes", EXAMPLES / "chair.svg", tmp_path / "boxes.glb")
    assert len(trimesh.load_mesh(tmp_path / "boxes.glb").faces) == 24 * 12


def test_fine_tuning_on_cones_lowers_the_error_on_unseen_cones(tmp_path):
    (tmp_path / "cones").mkdir()
    for index in range(6):
        trimesh.creation.cone(0.3 + index / 30, 1, sections=8).export(tmp_path / f"cones/{index}.stl")
    python(
        EXAMPLES / "fine_tune.py", tmp_path / "cones", tmp_path / "out", "--steps=40", "--up=+z", "--front=-y"
    )
    rows = csv.DictReader((tmp_path / "out/table.csv").read_text().splitlines())
    chamfer = {row["model"]: float(row["mean"]) for row in rows if row["metric"] == "chamfer_x1000"}
    assert chamfer["tuned"] < chamfer["psgn.chairs"] / 2
