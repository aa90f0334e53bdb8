"""Pixel2Mesh (Wang et al. 2018): graph networks deform an ellipsoid, reading the sketch through a camera."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import trimesh

from sketchzoo import losses
from sketchzoo.geometry.errors import InputError
from sketchzoo.zoo.batch import Batch, Needs
from sketchzoo.zoo.contract import Model, Variables
from sketchzoo.zoo.graph import GraphConvolution, unpool
from sketchzoo.zoo.layers import batch_norm, convolution, ink_of
from sketchzoo.zoo.mesh_fit import measure_fit
from sketchzoo.zoo.projection import look_up, project
from sketchzoo.zoo.templates import Template, sphere

_ORIGINAL_SCALE = 0.57  # the original's shapes are this much smaller, and its loss weights assume that
_RADII = np.array([0.276, 0.194, 0.199], np.float32) / _ORIGINAL_SCALE
_TAPS = 4  # the last stages of the trunk, whose features are pooled
_FIRST_LAPLACIAN_SHARE = 0.1  # the first block must be free to leave the ellipsoid


class Trunk(nn.Module):
    """Plain convolutions, in stages. Each stage but the first starts by halving the picture."""

    widths: tuple[int, ...]
    depths: tuple[int, ...]
    kernels: tuple[int, ...]  # of each stage's first convolution; the others are 3×3
    normalised: bool
    dtype: Any
    axis_name: str | None

    @nn.compact
    def __call__(self, x: jax.Array, train: bool) -> list[jax.Array]:
        """[b, size, size, c] -> each stage's features [b, side, side, width]"""
        stages = []
        for stage, (width, depth) in enumerate(zip(self.widths, self.depths, strict=True)):
            for layer in range(depth):
                name = f"stage{stage}_{layer}"
                kernel, stride = (3, 1) if layer else (self.kernels[stage], 2 if stage else 1)
                x = convolution(width, kernel, stride=stride, dtype=self.dtype, name=name)(x)
                if self.normalised:
                    x = batch_norm(
                        train=train, dtype=self.dtype, axis_name=self.axis_name, name=f"{name}_bn"
                    )(x)
                else:
                    x += self.param(f"{name}_bias", nn.initializers.zeros, (width,)).astype(self.dtype)
                x = nn.relu(x)
            stages.append(x)
        return stages


class Block(nn.Module):
    """One graph-residual network."""

    template: Template  # of the input
    unpools: bool
    width: int
    pairs: int
    narrows: bool  # one more layer, half as wide, comes before the output
    dtype: Any

    @nn.compact
    def __call__(self, inputs: Sequence[jax.Array]) -> tuple[jax.Array, jax.Array]:
        """[v, b, c] each -> float32 coordinates [v′, b, 3], and hidden features [v′, b, width]"""
        mesh = self.template.subdivided if self.unpools else self.template
        layer = functools.partial(GraphConvolution, template=mesh, dtype=self.dtype)
        x = nn.relu(layer(self.width, template=self.template, unpools=self.unpools, name="input")(*inputs))
        for pair in range(self.pairs):
            y = nn.relu(layer(self.width, name=f"pair{pair}_first")(x))
            x = (x + nn.relu(layer(self.width, name=f"pair{pair}_second")(y))) / 2
        y = nn.relu(layer(self.width // 2, name="narrow")(x)) if self.narrows else x
        return layer(3, dtype=jnp.float32, gain=1e-3, name="output")(y.astype(jnp.float32)), x


class Pixel2Mesh(Model):
    sketch_size: int = 224
    input_channels: int = 3  # copies of the ink
    trunk_widths: tuple[int, ...] = (16, 32, 64, 128, 256, 512)
    trunk_depths: tuple[int, ...] = (2, 3, 3, 3, 3, 4)
    trunk_kernels: tuple[int, ...] = (3, 3, 3, 3, 5, 5)
    trunk_batch_norm: bool = False
    template_vertices: int = 156
    graph_widths: tuple[int, ...] = (256, 256, 256)  # of the three blocks
    graph_pairs: int = 6  # residual pairs of layers in each block
    predicts_offsets: bool = False  # from a block's input vertices, in place of positions
    camera_distance: float = 2.0  # 1.5 diagonals of a typical chair
    view_estimator: str = "viewpoint.chairs"
    reference_points: int = 8000
    surface_samples: int = 0  # at which Chamfer is measured; zero is at the vertices
    chamfer_weight: float = 3000.0
    to_truth_share: float = 0.55  # Chamfer's mesh-to-truth term, relative to the other
    edge_weight: float = 300.0
    normal_weight: float = 0.5
    laplacian_weight: float = 1500.0
    move_weight: float = 100.0
    graph_decay: float = 5e-6  # times half the blocks' squared weights

    def setup(self) -> None:
        if not len(self.trunk_widths) == len(self.trunk_depths) == len(self.trunk_kernels):
            raise InputError("model.trunk_widths, trunk_depths and trunk_kernels: must be equally long")
        if len(self.graph_widths) != 3:
            raise InputError(f"model.graph_widths: must be three widths, not {self.graph_widths}")
        self.trunk = Trunk(
            self.trunk_widths,
            self.trunk_depths,
            self.trunk_kernels,
            self.trunk_batch_norm,
            self.dtype,
            self.axis_name,
        )
        block = functools.partial(Block, pairs=self.graph_pairs, dtype=self.dtype)
        coarse, middle, _ = self.templates
        self.blocks = (
            block(coarse, width=self.graph_widths[0], unpools=False, narrows=False),
            block(coarse, width=self.graph_widths[1], unpools=True, narrows=False),
            block(middle, width=self.graph_widths[2], unpools=True, narrows=True),
        )

    @property
    def templates(self) -> tuple[Template, Template, Template]:
        """The meshes of the three blocks' outputs."""
        coarse = sphere(self.template_vertices)
        return coarse, coarse.subdivided, coarse.subdivided.subdivided

    @nn.nowrap
    def needs(self) -> Needs:
        return Needs(self.sketch_size, view=True, points=self.reference_points, normals=True)

    @nn.nowrap
    def helpers(self) -> dict[str, str]:
        return {"view": self.view_estimator}

    def __call__(self, batch: Batch) -> dict[str, jax.Array]:
        """`embedding` [b, d] and `vertices` [b, v, 3], from `sketch` and `view`."""
        embedding, deformations = self.deform(batch, False)
        return {"embedding": embedding, "vertices": deformations[-1][1]}

    def deform(self, batch: Batch, train: bool) -> tuple[jax.Array, list[tuple[jax.Array, jax.Array]]]:
        """The embedding [b, d], and the vertices [b, v, 3] before and after each block."""
        count, views, size, _ = batch["sketch"].shape
        taps = self.trunk(jnp.repeat(ink_of(batch["sketch"]), self.input_channels, axis=-1), train)[-_TAPS:]

        vertices = jnp.repeat((self.templates[0].vertices * _RADII)[:, None], count, axis=1)
        hidden: list[jax.Array] = []  # the features of the block before, if there was one
        deformations = []
        for block in self.blocks:
            places = project(vertices[:, :, None], batch["view"], self.camera_distance)
            places = places.reshape(len(vertices), count * views, 2)
            # Even padding centres a strided cell on its first pixel, and not in its middle.
            pooled = [look_up(tap, places + 0.5 / tap.shape[1] - 0.5 / size) for tap in taps]
            pooled = [features.reshape(len(vertices), count, views, -1).mean(2) for features in pooled]
            output, *hidden = block([vertices, *pooled, *hidden])
            before = unpool(block.template, vertices) if block.unpools else vertices
            vertices = before + output if self.predicts_offsets else output
            deformations.append((before.swapaxes(0, 1), vertices.swapaxes(0, 1)))
        return taps[-1].reshape(count, -1, taps[-1].shape[-1]).mean(1, dtype=jnp.float32), deformations

    def loss(self, batch: Batch, *, train: bool, stage: str, group: str) -> dict[str, jax.Array]:
        """The sum over the blocks. `error` is the last one's Chamfer distance."""
        embedding, deformations = self.deform(batch, train)
        weights = jax.tree.leaves([block.variables["params"] for block in self.blocks])
        total = self.graph_decay / 2 * sum(jnp.sum(x**2) for x in weights) if self.graph_decay else 0
        for block, template, (before, after) in zip(self.blocks, self.templates, deformations, strict=True):
            fit = measure_fit(after, template, batch, self.surface_samples)
            laplacian = losses.laplacian_loss(before, after, template.neighbours)
            squared_lengths = (
                self.chamfer_weight * (fit.from_truth + self.to_truth_share * fit.to_truth)
                + self.edge_weight * fit.edge
                + self.laplacian_weight * laplacian * (1 if block.unpools else _FIRST_LAPLACIAN_SHARE)
                + self.move_weight * block.unpools * ((after - before) ** 2).sum(-1).mean(-1)
            )
            total += _ORIGINAL_SCALE**2 * squared_lengths + self.normal_weight * fit.normal
        values = {"loss": jnp.asarray(total), "error": fit.chamfer, "edge": fit.edge, "normal": fit.normal}
        return values | {"embedding": embedding}

    @nn.nowrap
    def to_shape(self, variables: Variables, prediction: Mapping[str, np.ndarray]) -> trimesh.Trimesh:
        return trimesh.Trimesh(prediction["vertices"], self.templates[-1].faces.copy(), process=False)
