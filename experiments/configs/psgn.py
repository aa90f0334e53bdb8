"""PSGN. See docs/models.md for the shipped checkpoint's command, time and scores.

sketchzoo train --config=psgn:small --config.data.path=DATASET --workdir=RUN
"""

from ml_collections import ConfigDict

from sketchzoo.experiments.configs.base import mask_settings, resnet_config


def get_config(size: str = "small") -> ConfigDict:
    config = resnet_config("psgn", size)
    config.model.update(mask_settings(size))
    config.model.update(decoder_widths=(512, 512, 512), points=2048, reference_points=2048)
    if size == "small":
        config.steps = 6000
        config.model.decoder_widths = (256, 256, 112)
    return config
