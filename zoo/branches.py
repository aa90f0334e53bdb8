"""The sketch and its foreground mask as two inputs (the paper's section 5)."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from sketchzoo.zoo.batch import Batch
from sketchzoo.zoo.contract import Model
from sketchzoo.zoo.layers import batch_norm, convolution, ink_of


class Branches(nn.Module):
    """Two convolutions for each input. A third, of one pixel, joins them."""

    width: int
    outputs: int
    stride: int  # of each first convolution
    dtype: Any
    axis_name: str | None

    @nn.compact
    def __call__(self, batch: Batch, train: bool) -> jax.Array:
        """`sketch` and `mask` [b, views, size, size] -> [b × views, size / stride, size / stride, outputs]"""

        def layer(x: jax.Array, name: str, stride: int = 1) -> jax.Array:
            x = convolution(self.width, max(3, 2 * stride - 1), stride=stride, dtype=self.dtype, name=name)(x)
            norm = batch_norm(train=train, dtype=self.dtype, axis_name=self.axis_name, name=f"{name}_norm")
            return nn.relu(norm(x))

        ink = ink_of(batch["sketch"])
        inputs = {"sketch": ink, "mask": jnp.asarray(batch["mask"], jnp.float32).reshape(ink.shape)}
        both = [layer(layer(x, f"{name}1", self.stride), f"{name}2") for name, x in inputs.items()]
        return nn.Dense(self.outputs, dtype=self.dtype, name="join")(jnp.concatenate(both, axis=-1))


class MaskFed(Model):
    """A model that reads a mask beside the sketch if it names an estimator."""

    mask_estimator: str = ""
    branch_width: int = 16

    @nn.nowrap
    def helpers(self) -> dict[str, str]:
        return {"mask": self.mask_estimator} if self.mask_estimator else {}

    @nn.nowrap
    def make_branches(self, outputs: int, stride: int) -> Branches:
        return Branches(self.branch_width, outputs, stride, self.dtype, self.axis_name)
