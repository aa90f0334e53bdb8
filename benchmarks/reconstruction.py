"""The time of `reconstruct` for each shipped model: warm in Python, and as a whole command.

python benchmarks/reconstruction.py SKETCH_DIR
"""

import argparse
import functools
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import wall_seconds, write_results

from sketchzoo import zoo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sketches", type=Path)
    parser.add_argument("--count", type=int, default=10)
    args = parser.parse_args()
    first, *others = sorted(args.sketches.iterdir())[: args.count + 1]

    zoo.use_compilation_cache()
    rows = []
    for name in zoo.list_pretrained():
        if (model := zoo.load(name)).module.provides():
            continue
        assert len(model.reconstruct(first).vertices)  # this also fills the cache for the command
        warm = [wall_seconds(functools.partial(model.reconstruct, path)) for path in others]
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "sketchzoo.app", "reconstruct", first, "--model", name]
            whole = wall_seconds(
                functools.partial(subprocess.run, [*command, "-o", f"{folder}/shape.ply"], check=True)
            )
        rows.append(
            {"model": name, "median_s": statistics.median(warm), "slowest_s": max(warm), "command_s": whole}
        )
    print(write_results("reconstruction", rows).read_text())


if __name__ == "__main__":
    main()
