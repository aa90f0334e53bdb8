"""The foreground mask network. See docs/models/mask.md.

sketchzoo train --config=mask:small --config.data.path=DATASET --workdir=RUN
"""

from ml_collections import ConfigDict

from sketchzoo.experiments.configs.base import base_config

_EPOCHS, _SKETCHES = 200, 6278  # one of each of the paper's training chairs


def get_config(size: str = "small") -> ConfigDict:
    config = base_config("mask", size)
    config.model.update(
        sketch_size=256,
        generator_widths=(64, 128, 256, 512, 512, 512, 512, 512),
        refined_levels=(),
        dropout=0.5,
        patch_widths=(64, 128, 256, 512),
        label_size=3,
        unlabelled_share=0.0,
        corrected_share=0.0,
        adversarial_weight=1.0,
        l1_weight=100.0,
        cross_entropy_weight=0.0,
    )
    if size == "paper":
        config.update(steps=_EPOCHS * _SKETCHES, batch_size=1)
        config.optimizer.update(b1=0.5, schedule="linear", drop_at=(0.5,))
        return config
    config.update(steps=10_000, batch_size=8)
    config.optimizer.learning_rate = 3e-3
    config.model.update(
        sketch_size=128,
        generator_widths=(16, 32, 48, 64, 64),
        refined_levels=(1, 2, 3),
        dropout=0.0,
        patch_widths=(4, 8, 8, 16),
        unlabelled_share=0.5,
        corrected_share=0.5,
        adversarial_weight=0.02,  # at 1, a small generator dithers to fool the discriminator
        cross_entropy_weight=400.0,
    )
    config.data.sketches.update(stylized=0.35, restyled=0.55, looseness=(0.0, 1.2))
    return config
