"""Examples a second from the input pipeline: on one core, and with worker processes on all of them.

python benchmarks/pipeline.py DATASET
"""

import argparse
import contextlib
import os
import time

from timing import write_results

from sketchzoo import datasets, zoo
from sketchzoo.datasets.examples import SketchMix
from sketchzoo.datasets.pipeline import DatasetFeed

BATCH_SIZE, WARM_UP, TIMED = 32, 20, 120
MIXES = {"stored": SketchMix(), "restyled": SketchMix(stylized=0, restyled=1)}


def rate(feed: DatasetFeed) -> float:
    with contextlib.closing(feed.batches(0, BATCH_SIZE, range(BATCH_SIZE))) as batches:
        for index, batch in zip(range(WARM_UP + TIMED), batches, strict=False):
            assert batch["sketch"].min(axis=(1, 2, 3)).max() < 255, "a sketch is blank"
            if index == WARM_UP - 1:
                start = time.perf_counter()
        return TIMED * BATCH_SIZE / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    dataset, cores, rows = datasets.Dataset(parser.parse_args().dataset), os.sched_getaffinity(0), []
    setups = [(128, 0), (224, 0), *((128, 2**power) for power in range(len(cores).bit_length()))]
    for size, workers in setups:
        os.sched_setaffinity(0, cores if workers else {min(cores)})
        for name, mix in MIXES.items():
            feed = DatasetFeed([dataset], zoo.Needs(size, points=2048), mix, workers=workers)
            rows.append({"sketches": name, "size": size, "workers": workers, "examples_per_s": rate(feed)})
    print(write_results("pipeline", rows).read_text())


if __name__ == "__main__":
    main()
