"""Indexing, searching, ranking and clustering.

    python benchmarks/search.py MESHES SKETCHES

It indexes 100 of the meshes. Larger libraries repeat those, which a search does not profit from.
"""

import argparse
import itertools
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from timing import time_side_by_side, wall_seconds, write_results

from sketchzoo import datasets, retrieval, sketches
from sketchzoo.retrieval.catalogue import Catalogue, unpack
from sketchzoo.retrieval.content import Gallery
from sketchzoo.retrieval.descriptors import DEFAULT_DESCRIPTOR, open_descriptor, unit_rows

MESHES, LIBRARY, CHOICES = 100, 2000, 200


def median_seconds(work: Callable[[], object], rounds: int = 10) -> float:
    return time_side_by_side({"ours": work}, rounds)["ours"].seconds


def command(*words: object) -> None:
    subprocess.run([sys.executable, "-m", "sketchzoo.app", *map(str, words)], check=True, capture_output=True)


def measure(descriptor: str, meshes: list[Path], drawings: list[Path], folder: Path) -> Iterator[tuple]:
    """The work, the number of meshes, and seconds."""
    library, index_folder, drawing = folder / "meshes", folder / "index", itertools.cycle(drawings).__next__
    library.mkdir()
    for size in (MESHES, LIBRARY):
        for number in range(len(list(library.iterdir())), size):
            shutil.copy(mesh := meshes[number % MESHES], library / f"{number}{mesh.suffix}")
        seconds = wall_seconds(
            lambda: command("index", library, "-o", index_folder, "--descriptor", descriptor)
        )
        if size == MESHES:
            yield "index, the whole command", size, seconds
    yield (
        "index with nothing new, the whole command",
        LIBRARY,
        wall_seconds(lambda: command("index", library, "-o", index_folder)),
    )
    yield (
        "search, the whole command",
        LIBRARY,
        median_seconds(lambda: command("search", index_folder, drawing()), 1),
    )

    index = retrieval.open(index_folder)
    yield "warm search", LIBRARY, median_seconds(lambda: index.search(drawing()))
    yield (
        "warm search, three views",
        LIBRARY,
        median_seconds(lambda: index.search(front=drawing(), side=drawing(), top=drawing())),
    )
    for number in range(CHOICES):
        index.feedback(drawing(), user="ada", chose=index.paths[number % 40])
    yield (
        f"warm search, after {CHOICES} choices",
        LIBRARY,
        median_seconds(lambda: index.search(drawing(), user="ada")),
    )

    with Catalogue(index_folder).transaction() as database:
        features = [unpack(data) for (data,) in database.execute("SELECT features FROM shapes")]
    size = 20_000 if descriptor == "gabor" else 100_000  # Gabor's words take several times the memory
    gallery = Gallery.of(open_descriptor(descriptor), list(itertools.islice(itertools.cycle(features), size)))
    query = gallery.query({"sketch": sketches.read_drawing(drawing())})
    yield "ranking", size, median_seconds(lambda: np.argsort(-gallery.scores(query), kind="stable"), 5)
    summaries = Gallery.of(gallery.descriptor, features).summaries
    rng = np.random.default_rng(0)
    blends = unit_rows(rng.choice(summaries, 20_000) + 0.5 * rng.choice(summaries, 20_000))
    yield "clustering, of blends of the meshes", len(blends), wall_seconds(lambda: retrieval.cluster(blends))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meshes")
    parser.add_argument("sketches", type=Path)
    args = parser.parse_args()
    sources = np.random.default_rng(0).permutation(datasets.open_collection(args.meshes))[:MESHES]
    meshes, drawings, rows = [source.file.path for source in sources], sorted(args.sketches.iterdir()), []
    for descriptor in (DEFAULT_DESCRIPTOR, "gabor"):
        with tempfile.TemporaryDirectory() as folder:
            for work, size, seconds in measure(descriptor, meshes, drawings, Path(folder)):
                rows.append({"descriptor": descriptor, "work": work, "meshes": size, "seconds": seconds})
    print(write_results("search", rows).read_text())


if __name__ == "__main__":
    main()
