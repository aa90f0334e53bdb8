"""ShapeMVD. See docs/models/shapemvd.md for its sizes and settings.

sketchzoo train --config=shapemvd:small --config.data.path=DATASET --workdir=RUN
"""

from ml_collections import ConfigDict

from sketchzoo.experiments.configs.base import base_config

_EPOCHS, _SKETCHES = 100, 6278 * 48  # of the paper's training chairs


def get_config(size: str = "small") -> ConfigDict:
    config = base_config("shapemvd", size)
    widths = (64, 128, 256, 512, 512, 512, 512)
    config.model.update(
        sketch_size=256,
        down_widths=widths,
        up_widths=(512, 512, 512, 256, 128, 64),
        discriminator_widths=widths,
        initial_deviation=0.005,
        dropout=0.5,
        depth_weight=1.0,
        adversarial_weight=0.01,
        judged_views=12,
        mask_threshold=0.5,
        mask_tolerance=3,
        poisson_resolution=256,
    )
    if size == "paper":
        config.update(batch_size=40, steps=_EPOCHS * _SKETCHES // 40)
        config.optimizer.update(schedule="exponential", drop_every=10_000, drop_factor=0.96)
    else:
        config.update(batch_size=16, steps=6000)
        config.optimizer.learning_rate = 4e-3
        config.model.update(
            sketch_size=96,
            down_widths=(16, 16, 32, 64, 80),
            up_widths=(40, 24, 8),
            discriminator_widths=(8, 16, 32, 32),
            initial_deviation=0.03,
            dropout=0.0,
            depth_weight=4.0,
            adversarial_weight=0.001,
            judged_views=1,
            mask_threshold=0.2,
            mask_tolerance=1,
            poisson_resolution=64,
        )
    return config
