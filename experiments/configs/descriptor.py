"""The learned descriptor for retrieval. See docs/retrieval.md; `experiments/search.sh` makes the shipped one.

sketchzoo train --config=descriptor:small --config.data.path=DATASET --workdir=RUN
"""

from ml_collections import ConfigDict

from sketchzoo.experiments.configs.base import resnet_config


def get_config(size: str = "small") -> ConfigDict:
    config = resnet_config("descriptor", size)
    config.model.update(kind_size=32, form_size=48, kind_share=0.65, categories=128, warp=0.06)
    if size == "small":
        config.steps = 8000
        config.optimizer.update(learning_rate=3e-3, weight_decay=0.1)
        config.model.update(sketch_size=96, encoder_widths=(24, 48, 96, 160), embedding_size=256)
    return config
