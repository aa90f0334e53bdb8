"""The view estimator that Pixel2Mesh relies on. See docs/models/pixel2mesh.md.

sketchzoo train --config=viewpoint:small --config.data.path=DATASET --workdir=RUN
"""

from ml_collections import ConfigDict

from sketchzoo.experiments.configs.base import resnet_config


def get_config(size: str = "small") -> ConfigDict:
    config = resnet_config("viewpoint", size)
    config.model.azimuth_bins = 24
    if size == "small":
        config.steps = 2000
    return config
