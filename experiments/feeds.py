"""The data that a config names."""

import logging

import filelock
from ml_collections import ConfigDict

from sketchzoo.datasets.builder import build_dataset
from sketchzoo.datasets.dataset import Dataset
from sketchzoo.datasets.examples import SketchMix
from sketchzoo.datasets.pipeline import DatasetFeed
from sketchzoo.datasets.planning import plan_dataset
from sketchzoo.datasets.procedural import procedural_sources
from sketchzoo.experiments import devices
from sketchzoo.geometry.storage import cache_folder
from sketchzoo.zoo.batch import Needs

_DEFAULT_CHAIRS = 64
_log = logging.getLogger(__name__)


def open_feed(config: ConfigDict, needs: Needs) -> DatasetFeed:
    data = config.data
    mix = SketchMix(**data.sketches)
    return DatasetFeed(
        [Dataset(path) for path in data.path] or [default_dataset()],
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
