"""3D-R2N2. See docs/models/r2n2.md.

sketchzoo train --config=r2n2:small --config.data.path=DATASET --workdir=RUN
"""

from ml_collections import ConfigDict

from sketchzoo.experiments.configs.base import base_config, mask_settings


def get_config(size: str = "small") -> ConfigDict:
    config = base_config("r2n2", size)
    config.model.update(mask_settings(size))
    config.model.update(
        sketch_size=127,
        views=5,
        input_channels=3,
        first_stride=1,
        stage_widths=(96, 128, 256, 256, 256, 256),
        batch_norm=False,
        embedding_size=1024,
        state_width=128,
        block_widths=(128, 128, 64),
        tail_width=32,
        resolution=32,
        threshold=0.4,
        peak_share=0.0,
        weight_penalty=5e-5,
    )
    if size == "paper":
        config.update(steps=60_000, batch_size=24)
        config.optimizer.update(schedule="steps", drop_at=(1 / 3,), drop_factor=0.1)
        config.data.sketches.mirror = True
    else:
        config.update(steps=7000, batch_size=16)
        config.model.update(
            sketch_size=64,
            views=2,
            input_channels=1,
            first_stride=2,
            stage_widths=(16, 32, 48, 64, 96),
            batch_norm=True,
            embedding_size=128,
            state_width=32,
            block_widths=(32, 16),
            tail_width=0,
            threshold=0.2,
            peak_share=0.7,
            weight_penalty=0.0,
        )
    return config
