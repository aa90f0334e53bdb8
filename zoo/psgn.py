"""PSGN (Fan et al. 2017) in its vanilla form: an embedding, then dense layers that emit a point cloud."""

from collections.abc import Mapping

import flax.linen as nn
import jax
import numpy as np
import trimesh

from sketchzoo import losses
from sketchzoo.zoo.batch import Batch, Needs
from sketchzoo.zoo.contract import Variables
from sketchzoo.zoo.resnet import MaskFedResNetModel


class PSGN(MaskFedResNetModel):
    decoder_widths: tuple[int, ...] = (512, 512, 512)
    points: int = 2048
    reference_points: int = 2048  # that the loss compares with

    def setup(self) -> None:
        super().setup()
        self.hidden = [nn.Dense(width, dtype=self.dtype) for width in self.decoder_widths]
        # Coordinates stay in float32, and start as a small cloud within the unit shape.
        self.output = nn.Dense(
            3 * self.points,
            kernel_init=nn.initializers.variance_scaling(1e-3, "fan_in", "normal"),
            bias_init=nn.initializers.normal(0.15),
        )

    @nn.nowrap
    def needs(self) -> Needs:
        return Needs(self.sketch_size, mask=bool(self.mask_estimator), points=self.reference_points)

    def __call__(self, batch: Batch, train: bool = False) -> dict[str, jax.Array]:
        """`embedding` [b, d] and `points` [b, n, 3]."""
        x = embedding = self.encode(batch, train)
        for layer in self.hidden:
            x = nn.relu(layer(x))
        return {"embedding": embedding, "points": self.output(x).reshape(len(x), self.points, 3)}

    def loss(self, batch: Batch, *, train: bool, stage: str, group: str) -> dict[str, jax.Array]:
        prediction = self(batch, train)
        return {
            "loss": losses.chamfer(prediction["points"], batch["points"]),
            "embedding": prediction["embedding"],
        }

    @nn.nowrap
    def to_shape(self, variables: Variables, prediction: Mapping[str, np.ndarray]) -> trimesh.PointCloud:
        return trimesh.PointCloud(prediction["points"])
