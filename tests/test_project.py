import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("file", "line", "allowed"),
    [
        ("zoo/a.py", "from sketchzoo import geometry", True),
        ("zoo/a.py", "from sketchzoo import datasets", False),
        ("zoo/a.py", "from ..experiments import train", False),
        ("geometry/a.py", "def f():\n    import sketchzoo.sketches.raster", False),
        ("metrics/a.py", "import jax.numpy, functools, sketchzoo.losses", True),
        ("losses/a.py", "import trimesh", False),
    ],
)
def test_the_import_check_holds_the_direction(tmp_path, file, line, allowed):
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text(line)
    result = subprocess.run([sys.executable, ROOT / ".ci/check_imports.py", tmp_path], capture_output=True)
    assert (result.returncode == 0) == allowed


def test_every_package_is_in_the_wheel():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    folders = [
        init.parent for top in settings["package-dir"].values() for init in (ROOT / top).rglob("__init__.py")
    ]
    assert {".".join(["sketchzoo", *folder.relative_to(ROOT).parts]) for folder in folders} == set(
        settings["packages"]
    )
