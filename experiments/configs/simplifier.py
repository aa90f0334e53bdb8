"""The style-unifying network. See docs/models/simplifier.md.

sketchzoo train --config=simplifier:small --config.data.path=DATASET --workdir=RUN
"""

from ml_collections import ConfigDict

from sketchzoo.experiments.configs.base import base_config


def get_config(size: str = "small") -> ConfigDict:
    config = base_config("simplifier", size)
    config.model.update(
        sketch_size=256,
        layer_widths=(
            *(48, 128, 128, 256, 256, 256, 256, 512, 1024, 1024, 1024, 1024, 512, 256),
            *(256, 256, 128, 128, 128, 48, 48, 24, 1),
        ),
        halving_layers=(0, 3, 6),
        doubling_layers=(14, 17, 20),
        ink_weight=1.0,
        ink_range=(0.0, 1.0),
    )
    if size == "paper":
        config.batch_size = 8
        config.optimizer.update(name="adadelta", learning_rate=1.0)
        config.data.sketches.mirror = True
        return config
    config.update(steps=4000, batch_size=8)
    config.optimizer.learning_rate = 4e-3
    config.model.update(
        sketch_size=128,
        layer_widths=(16, 32, 32, 64, 64, 64, 32, 32, 16, 1),
        halving_layers=(0, 1, 3),
        doubling_layers=(6, 8, 9),
        ink_weight=2.0,
        ink_range=(0.4, 0.75),  # it hedges about where a line lies, with a grey halo
    )
    return config
