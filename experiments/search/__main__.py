"""The steps of `experiments/search.sh`, which shows how they are called."""

import argparse
import logging
import shlex
import sys
from pathlib import Path

import numpy as np

from sketchzoo import datasets, experiments, retrieval, zoo
from sketchzoo.experiments.reports import write_table
from sketchzoo.experiments.search import doodles, drawers, pairs, personal
from sketchzoo.experiments.search.scoring import precision_recall_figure, score_queries
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.retrieval.descriptors import DEFAULT_DESCRIPTOR, open_descriptor
from sketchzoo.retrieval.gabor import learn_vocabulary
from sketchzoo.retrieval.views import draw_views
from sketchzoo.sketches.raster import rasterize

_CHECKPOINTS = ("gabor", DEFAULT_DESCRIPTOR)


def vocabulary(output: str) -> None:
    """Learns the Gabor words from procedural shapes."""
    sources = [
        s for category in ("chair", "lamp", "airplane") for s in datasets.procedural_sources(category, 40)
    ]
    views = [view for s in sources for view in random_stream(s.id).permutation(draw_views(s.load()))[:10]]
    np.save(output, learn_vocabulary(views))


def train(workdir: str, psb: str, quickdraw: str, *others: str) -> None:
    config = experiments.load_config("descriptor:small")
    feed = pairs.training_feed(psb, quickdraw, others, config.model.sketch_size)
    command = shlex.join(["python", "-m", __package__, *sys.argv[1:]])
    experiments.train(config, workdir, feed, command)


def quickdraw(output: str, psb: str, folder: str, split: str = "test", *descriptors: str) -> None:
    """Test doodles search the held-out half of PSB, and validation doodles the other half."""
    sources = datasets.open_collection(psb)
    words, tested = {s.id: doodles.word_for(s.category) for s in sources}, doodles.held_out(sources)
    queries = {
        f"{word}/{number}": (word, rasterize(strokes))
        for word, group in doodles.read_doodles(folder, split).items()
        for number, strokes in enumerate(group)
        if word in words.values()
    }
    reports = {}
    for descriptor in descriptors or _CHECKPOINTS:
        index = f"indexes/{(name := Path(descriptor).name)}-{split}"
        retrieval.update_index(
            psb, index, descriptor=descriptor, only=lambda s: (s.id in tested) == (split == "test")
        )
        reports[name] = score_queries(
            retrieval.open(index), queries, lambda mesh: [words[mesh.stem]], f"{index}-report"
        )
    rows = [
        {"descriptor": name, "metric": metric, "doodles": values["shapes"], "meshes": report.about["meshes"]}
        | dict(zip(("mean", "low", "high"), (values["mean"], *values["interval"]), strict=True))
        for name, report in reports.items()
        for metric, values in report.summary["metrics"].items()
    ]
    write_table(Path(output) / "quickdraw.csv", rows)
    precision_recall_figure(reports).savefig(Path(output) / "quickdraw.png")


def feedback(output: str, psb: str, repeated_chairs: str, *descriptors: str) -> None:
    sources = datasets.open_collection(psb)
    tested = doodles.held_out(sources)
    populations = {
        "real": drawers.real_drawers(repeated_chairs),
        "simulated": drawers.simulated_drawers([source for source in sources if source.id in tested]),
    }
    rows = [
        {"drawers": kind, "descriptor": Path(name).name} | row
        for kind, population in populations.items()
        for name in descriptors or _CHECKPOINTS
        for row in personal.compare_ways(
            personal.run_trial(population, open_descriptor(name)), population.tuning_users
        )
    ]
    write_table(Path(output) / "feedback.csv", rows)


if __name__ == "__main__":
    steps = {step.__name__: step for step in (vocabulary, train, quickdraw, feedback)}
    parser = argparse.ArgumentParser(f"python -m {__package__}", description=__doc__)
    parser.add_argument("step", choices=steps)
    parser.add_argument("arguments", nargs="+")
    args = parser.parse_args()
    logging.getLogger("sketchzoo").addHandler(logging.StreamHandler())
    logging.getLogger("sketchzoo").setLevel(logging.INFO)
    zoo.keep_freed_memory()
    zoo.use_compilation_cache()
    steps[args.step](*args.arguments)
