"""The speed, size and memory of `sketchzoo build`, on a collection and on a tenth of it.

python benchmarks/building.py MODELNET
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from timing import write_results

from sketchzoo import datasets
from sketchzoo.geometry.seeds import random_stream

PAPER_SHAPES = 13_141


def peak_memory(command: list[str]) -> int:
    """Runs a command, and returns the most bytes that it and its workers held together."""
    process, peak = psutil.Popen(command), 0
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.2)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collection")
    parser.add_argument("--category", default="chair")
    parser.add_argument("--shapes", type=int, default=300)
    args = parser.parse_args()
    sources = datasets.open_collection(args.collection, categories=[args.category])
    ids, rows = random_stream("benchmark").permutation([source.id for source in sources]), []
    for count in (args.shapes // 10, args.shapes):
        with tempfile.TemporaryDirectory() as temporary:
            listed, output = Path(temporary, "ids.lst"), Path(temporary, "dataset")
            listed.write_text("\n".join(ids[:count]))
            command = [sys.executable, "-m", "sketchzoo.app", "build", args.collection, f"--output={output}"]
            command += [f"--category={args.category}", f"--train-list={listed}"]
            start = time.perf_counter()
            memory = peak_memory([*command, "--test-count=0", "--validation-count=0"])
            seconds = time.perf_counter() - start
            built = len(datasets.Dataset(output).shapes("train"))
            size = sum(path.stat().st_size for path in output.rglob("*") if path.is_file())
        rows.append(
            {
                "shapes": built,
                "shapes_per_s": built / seconds,
                "mb_per_shape": size / built / 1e6,
                "peak_memory_mb": memory / 1e6,
                "projected_paper_hours": PAPER_SHAPES * seconds / built / 3600,
                "projected_paper_gb": PAPER_SHAPES * size / built / 1e9,
            }
        )
    print(write_results("building", rows).read_text())


if __name__ == "__main__":
    main()
