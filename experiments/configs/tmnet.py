"""TMNet. See docs/models/tmnet.md.

sketchzoo train --config=tmnet:small --config.data.path=DATASET --workdir=RUN
"""

from ml_collections import ConfigDict

from sketchzoo.experiments.configs.base import resnet_config

_EPOCHS = (120.0, 300.0, 420.0, 120.0, 120.0)
_STEPS_PER_EPOCH = 6278 // 32  # one sketch of each of ShapeNet's training chairs


def get_config(size: str = "small") -> ConfigDict:
    config = resnet_config("tmnet", size)
    config.model.update(
        mlp_widths=(1027, 513, 256),
        point_encoder_widths=(64, 128, 1024),
        template_vertices=2562,
        stage_shares=_EPOCHS,
        prune_distances=(0.1, 0.0707),
        reference_points=10_000,
        surface_samples=10_000,
        training_samples=2500,
        edge_weight=0.05,
        smoothness_weights=(5e-7, 2e-7),
        normal_weights=(1e-3, 5e-3),
        boundary_weight=0.5,
        displacement_weight=0.2,
    )
    if size == "paper":
        config.update(steps=int(sum(_EPOCHS)) * _STEPS_PER_EPOCH, batch_size=32, encoder_weights="")
        config.optimizer.update(learning_rate=1e-3, schedule="steps")  # each stage has its own drops
        config.model.embedding_size = 1024
        return config
    config.update(steps=8000, batch_size=16)
    config.model.update(
        mlp_widths=(128, 64, 64),
        template_vertices=642,
        stage_shares=(0.0, 0.0, 7.0, 2.5, 0.5),
        prune_distances=(0.08, 0.08),
        reference_points=1024,
        surface_samples=1280,
        training_samples=192,
        edge_weight=0.02,
        smoothness_weights=(1e-6, 5e-7),
        normal_weights=(1e-3, 1e-3),
    )
    return config
