"""Pixel2Mesh. See docs/models/pixel2mesh.md. Exporting it needs a `viewpoint` checkpoint.

sketchzoo train --config=pixel2mesh:small --config.data.path=DATASET --workdir=RUN
"""

from ml_collections import ConfigDict

from sketchzoo.experiments.configs.base import base_config


def get_config(size: str = "small") -> ConfigDict:
    config = base_config("pixel2mesh", size)
    config.model.update(
        sketch_size=224,
        input_channels=3,
        trunk_widths=(16, 32, 64, 128, 256, 512),
        trunk_depths=(2, 3, 3, 3, 3, 4),
        trunk_kernels=(3, 3, 3, 3, 5, 5),
        trunk_batch_norm=False,
        template_vertices=156,
        graph_widths=(256, 256, 256),
        graph_pairs=6,
        predicts_offsets=False,
        camera_distance=2.0,
        view_estimator="viewpoint.chairs",
        reference_points=8000,
        surface_samples=0,
        chamfer_weight=3000.0,
        to_truth_share=0.55,
        edge_weight=300.0,
        normal_weight=0.5,
        laplacian_weight=1500.0,
        move_weight=100.0,
        graph_decay=5e-6,
    )
    if size == "paper":
        config.batch_size = 1
        config.optimizer.learning_rate = 1e-5
        return config
    config.update(steps=6000, batch_size=16)
    config.model.update(
        sketch_size=128,
        input_channels=1,
        trunk_widths=(1, 16, 24, 48, 64, 160),
        trunk_depths=(0, 1, 1, 2, 2, 2),
        trunk_kernels=(3, 3, 3, 3, 3, 3),
        trunk_batch_norm=True,
        template_vertices=42,
        graph_widths=(96, 48, 32),
        graph_pairs=1,
        predicts_offsets=True,
        reference_points=1024,
        surface_samples=1280,
        to_truth_share=1.0,
        edge_weight=60.0,
        laplacian_weight=300.0,
        move_weight=20.0,
        graph_decay=0.0,
    )
    return config
