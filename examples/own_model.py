"""A model from outside the zoo: a shape made of a few boxes. This file is also its config.

    sketchzoo train --config=examples/own_model.py --workdir=runs/boxes
    sketchzoo export runs/boxes -o checkpoints/boxes
    python examples/own_model.py checkpoints/boxes examples/chair.svg boxes.glb

A checkpoint holds no code, so a program that loads this one imports this file first.
"""

import sys
from collections.abc import Mapping

import flax.linen as nn
import jax
import numpy as np
import trimesh
from ml_collections import ConfigDict

from sketchzoo import experiments, losses, zoo


@zoo.register("boxes")
class Boxes(zoo.ResNetModel):
    """`ResNetModel` brings the settings of an encoder, and the encoder itself."""

    boxes: int = 24
    points_per_box: int = 32

    def setup(self) -> None:
        super().setup()
        self.hidden = nn.Dense(256)
        self.output = nn.Dense(
            6 * self.boxes, kernel_init=nn.initializers.zeros, bias_init=nn.initializers.normal(0.2)
        )

    @nn.nowrap
    def needs(self) -> zoo.Needs:
        return zoo.Needs(self.sketch_size, points=1024)

    def __call__(self, batch: zoo.Batch, train: bool = False) -> dict[str, jax.Array]:
        """`embedding` [b, d], and the boxes' `centres` and `sides`, [b, boxes, 3] each."""
        embedding = self.encoder(batch["sketch"], train)
        values = self.output(nn.relu(self.hidden(embedding))).reshape(-1, self.boxes, 2, 3)
        sides = nn.sigmoid(4 * values[:, :, 1] - 2)
        return {"embedding": embedding, "centres": values[:, :, 0], "sides": sides}

    def loss(self, batch: zoo.Batch, *, train: bool, stage: str, group: str) -> dict[str, jax.Array]:
        boxes = self(batch, train)
        # One key for each example keeps the step the same on any number of devices.
        noise = jax.vmap(lambda key: jax.random.normal(key, (self.points_per_box, 1, 3)))(batch["key"])
        on_cube = noise / abs(noise).max(axis=-1, keepdims=True) / 2
        points = boxes["centres"][:, None] + boxes["sides"][:, None] * on_cube
        return {"loss": losses.chamfer(points.reshape(len(points), -1, 3), batch["points"])}

    @nn.nowrap
    def to_shape(self, variables: Mapping, prediction: Mapping[str, np.ndarray]) -> trimesh.Trimesh:
        pairs = zip(prediction["sides"], prediction["centres"], strict=True)
        return trimesh.util.concatenate([trimesh.creation.box(s).apply_translation(c) for s, c in pairs])


def get_config() -> ConfigDict:
    config = experiments.resnet_config("boxes", "small")
    config.model.boxes = 24
    config.update(steps=500, init_from="psgn.chairs", init_modules=("encoder",))
    return config


if __name__ == "__main__":
    checkpoint, sketch, output = sys.argv[1:]
    zoo.load(checkpoint).reconstruct(sketch).export(output)
