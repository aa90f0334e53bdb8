"""OccNet. See docs/models.md for the shipped checkpoint's command, time and scores.

sketchzoo train --config=occnet:small --config.data.path=DATASET --workdir=RUN
"""

from ml_collections import ConfigDict

from sketchzoo.experiments.configs.base import mask_settings, resnet_config


def get_config(size: str = "small") -> ConfigDict:
    config = resnet_config("occnet", size)
    config.model.update(mask_settings(size))
    config.model.update(
        decoder_width=256,
        decoder_blocks=5,
        frequencies=0,
        queries=2048,
        near_surface_share=0.0,
        surface_queries=0,
        threshold=0.2,
        resolution=32,
        refinements=2,
        refinement_steps=0,
    )
    if size == "small":
        config.steps = 6000
        config.model.update(decoder_width=64, decoder_blocks=3, frequencies=3)
        # A small network is unsure where a thin leg lies. Without queries on it, it leaves the leg out.
        config.model.update(queries=288, near_surface_share=0.5, surface_queries=96, threshold=0.65)
    return config
