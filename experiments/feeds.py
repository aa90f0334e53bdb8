"""The data that a config names."""

import contextlib
import dataclasses
import logging
from collections.abc import Callable, Generator, Sequence

import filelock
import numpy as np
from ml_collections import ConfigDict

from sketchzoo.datasets.builder import build_dataset
from sketchzoo.datasets.dataset import Dataset
from sketchzoo.datasets.examples import SketchMix
from sketchzoo.datasets.feed import Feed
from sketchzoo.datasets.pipeline import DatasetFeed
from sketchzoo.datasets.planning import plan_dataset
from sketchzoo.datasets.procedural import procedural_sources
from sketchzoo.experiments import devices
from sketchzoo.experiments.regression import training_needs
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.geometry.storage import cache_folder
from sketchzoo.zoo.batch import Batch, Needs
from sketchzoo.zoo.checkpoint import load_helper
from sketchzoo.zoo.contract import Model
from sketchzoo.zoo.reconstructor import Reconstructor

_DEFAULT_CHAIRS = 64
_log = logging.getLogger(__name__)


def open_feed(config: ConfigDict, model: Model, open_dataset: Callable[[str], Dataset] = Dataset) -> Feed:
    datasets = [open_dataset(path) for path in config.data.path] or [default_dataset()]
    needs, estimator = training_needs(model, config), model.helpers().get("mask")
    if not estimator or config.data.masks == "true":
        return _dataset_feed(config, datasets, needs)
    reader = Reconstructor(model, {}, helpers={"mask": load_helper(estimator, "mask")})
    feed = _dataset_feed(config, datasets, dataclasses.replace(needs, sketch_size=reader.framed_size))
    return _PredictedMasks(feed, reader, config.seed)


class _PredictedMasks:
    """Replaces each true mask with its estimate from the sketch and random labels."""

    def __init__(self, feed: Feed, reader: Reconstructor, seed: int):
        self._feed, self._reader, self._seed = feed, reader, seed
        self.trained_on, self.validation_size = feed.trained_on, feed.validation_size
        helpers = feed.sources[0].get("helpers", {}) | {"mask": reader.helpers["mask"].reference}
        self.sources = [feed.sources[0] | {"helpers": helpers}, *feed.sources[1:]]

    def batches(self, first_step: int, batch_size: int, rows: Sequence[int]) -> Generator[Batch]:
        with contextlib.closing(self._feed.batches(first_step, batch_size, rows)) as batches:
            for step, batch in enumerate(batches, first_step):
                yield self._predicted(batch, [(self._seed, step, row) for row in rows])

    def validation_examples(self, indices: Sequence[int]) -> Batch:
        return self._predicted(self._feed.validation_examples(indices), [(index,) for index in indices])

    def _predicted(self, batch: Batch, names: Sequence[tuple[int, ...]]) -> Batch:
        seeds = np.array([random_stream("labels", *name).integers(2**32) for name in names], np.uint32)
        return self._reader.complete(self._reader.labelled(batch, seeds))


def _dataset_feed(config: ConfigDict, datasets: Sequence[Dataset], needs: Needs) -> DatasetFeed:
    data = config.data
    mix = SketchMix(**data.sketches)
    return DatasetFeed(
        datasets,
        needs,
        mix,
        weights=data.weights,
        categories=data.categories,
        validation_views=data.validation_views,
        seed=config.seed,
        workers=devices.input_workers() if data.workers < 0 else data.workers,
    )


def default_dataset() -> Dataset:
    """A few procedural chairs, built once into the cache folder."""
    recipe = plan_dataset(procedural_sources("chair", _DEFAULT_CHAIRS), test_count=8, validation_count=6)
    folder = cache_folder() / "procedural" / recipe.fingerprint
    _log.info("No dataset was named, so this run uses %d procedural chairs in %s", _DEFAULT_CHAIRS, folder)
    with filelock.FileLock(folder.with_suffix(".lock")):  # other processes wait for the one that builds
        return build_dataset(recipe, folder)
