"""TMNet (Pan et al. 2019): deforms a sphere twice, prunes the faces that miss, and smooths the rims."""

import functools
from collections.abc import Mapping

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import trimesh

from sketchzoo import losses
from sketchzoo.geometry.errors import InputError
from sketchzoo.losses.meshes import boundary_directions, masked_mean
from sketchzoo.zoo.batch import Batch, Needs
from sketchzoo.zoo.contract import Group, Stage, Variables
from sketchzoo.zoo.mesh_fit import measure_fit
from sketchzoo.zoo.pointwise import PointDecoder, PointNet
from sketchzoo.zoo.pruning import find_boundary, prune
from sketchzoo.zoo.resnet import ResNetModel
from sketchzoo.zoo.templates import Template, sphere

# What each stage trains, and the shares of it after which the original lowers the learning rate.
_STAGES = {
    "autoencoder": (("point_encoder", "deformers_0"), (100 / 120,)),
    "encoder": (("encoder",), (100 / 300,)),
    "first_deformation": (("encoder", "deformers_0", "estimators_0"), (300 / 420, 400 / 420)),
    "second_deformation": (("deformers_1", "estimators_1"), (100 / 120,)),
    "boundary": (("refiner",), (100 / 120,)),
}
_FIRST_ERROR_LOGIT = -3.0  # a distance of 0.05. From one half, a short run's estimates would never come down


class TMNet(ResNetModel):
    embedding_size: int = 1024
    mlp_widths: tuple[int, ...] = (1027, 513, 256)
    point_encoder_widths: tuple[int, ...] = (64, 128, 1024)
    template_vertices: int = 2562
    stage_shares: tuple[float, ...] = (120, 300, 420, 120, 120)  # zero leaves out one of the first two
    prune_distances: tuple[float, ...] = (0.1, 0.0707)  # this and the other pairs: for each deformation
    reference_points: int = 10_000
    surface_samples: int = 10_000  # for Chamfer, once faces have been pruned
    training_samples: int = 2500  # for the autoencoder and the error estimators
    edge_weight: float = 0.05
    smoothness_weights: tuple[float, ...] = (5e-7, 2e-7)
    normal_weights: tuple[float, ...] = (1e-3, 5e-3)
    boundary_weight: float = 0.5
    displacement_weight: float = 0.2

    def setup(self) -> None:
        super().setup()
        if {len(self.prune_distances), len(self.smoothness_weights), len(self.normal_weights)} != {2}:
            raise InputError("model.prune_distances, smoothness_weights and normal_weights: each is a pair")
        mlp = functools.partial(PointDecoder, self.mlp_widths, dtype=self.dtype, axis_name=self.axis_name)
        self.deformers = (mlp(3, gain=0.05), mlp(3, gain=1e-5))
        self.estimators = (mlp(1), mlp(1))
        self.refiner = mlp(2, gain=1e-5)
        self.point_encoder = PointNet(
            self.point_encoder_widths, self.embedding_size, self.dtype, self.axis_name
        )

    @property
    def template(self) -> Template:
        return sphere(self.template_vertices)

    @nn.nowrap
    def needs(self) -> Needs:
        return Needs(self.sketch_size, points=self.reference_points, normals=True)

    @nn.nowrap
    def stages(self) -> tuple[Stage, ...]:
        shares = self.stage_shares
        if len(shares) != len(_STAGES) or min(shares) < 0 or not all(shares[2:]):
            raise InputError(f"model.stage_shares: must be five shares, the last three above 0, not {shares}")
        return tuple(
            Stage(name, share, (Group(modules=modules),), drop_at)
            for (name, (modules, drop_at)), share in zip(_STAGES.items(), shares, strict=True)
            if share
        )

    def __call__(self, batch: Batch) -> dict[str, jax.Array]:
        """`embedding` [b, d], `vertices` [b, v, 3], and `kept` [b, f]: which faces are left."""
        embedding = self.encoder(batch["sketch"], False)
        vertices, kept = self._mesh_after(2, embedding)
        moves = self._rim_moves(vertices, *find_boundary(self.template, kept), embedding, False)
        return {"embedding": embedding, "vertices": vertices + moves, "kept": kept}

    def loss(self, batch: Batch, *, train: bool, stage: str, group: str) -> dict[str, jax.Array]:
        """`error` is the Chamfer distance of the stage's own output. Frozen parts keep their statistics."""
        if stage == "autoencoder":
            embedding = self.point_encoder(batch["points"][:, : self.training_samples], train)
        else:
            embedding = self.encoder(batch["sketch"], train and "encoder" in _STAGES[stage][0])
        if stage in ("autoencoder", "encoder"):
            values = self._cloud_loss(batch, embedding, train and stage == "autoencoder")
        elif stage == "boundary":
            values = self._boundary_loss(batch, embedding, train)
        else:
            values = self._deformation_loss(int(stage == "second_deformation"), batch, embedding, train)
        return values | {"embedding": embedding}

    @nn.nowrap
    def to_shape(self, variables: Variables, prediction: Mapping[str, np.ndarray]) -> trimesh.Trimesh:
        mesh = trimesh.Trimesh(prediction["vertices"], self.template.faces[prediction["kept"]], process=False)
        mesh.remove_unreferenced_vertices()
        return mesh

    def _mesh_after(self, rounds: int, embedding: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Vertices [b, v, 3] and kept faces [b, f], after that many rounds of deforming and pruning."""
        vertices = jnp.broadcast_to(self.template.vertices, (len(embedding), self.template_vertices, 3))
        kept = jnp.ones((len(embedding), len(self.template.faces)), bool)
        for index in range(rounds):
            vertices = self._deform(index, vertices, embedding, False)
            errors = self._estimate(index, self._face_centres(vertices), embedding, False)
            kept = prune(self.template, kept, errors, self.prune_distances[index])
        return vertices, kept

    def _deform(self, index: int, points: jax.Array, embedding: jax.Array, train: bool) -> jax.Array:
        """[b, n, 3] -> [b, n, 3]. The first deformation gives positions, and the second offsets."""
        output = jnp.tanh(self.deformers[index](points, embedding, train))
        return points + output if index else output

    def _estimate(self, index: int, points: jax.Array, embedding: jax.Array, train: bool) -> jax.Array:
        """[b, n, 3] -> [b, n]: the distances to the true surface, as far as the sketch tells."""
        return nn.sigmoid(self.estimators[index](points, embedding, train)[..., 0] + _FIRST_ERROR_LOGIT)

    def _face_centres(self, vertices: jax.Array) -> jax.Array:
        """[b, v, 3] -> [b, f, 3], without gradient."""
        return jax.lax.stop_gradient(vertices)[:, self.template.faces].mean(axis=2)

    def _rim_moves(
        self, vertices: jax.Array, ends: jax.Array, on_rim: jax.Array, embedding: jax.Array, train: bool
    ) -> jax.Array:
        """[b, v, 3]: a vertex on a rim moves along its two rim edges, and the others stay."""
        amounts = jnp.tanh(self.refiner(vertices, embedding, train)) * on_rim[..., None]
        return (amounts[..., None] * boundary_directions(vertices, ends)).sum(axis=2)

    def _cloud_loss(self, batch: Batch, embedding: jax.Array, train: bool) -> dict[str, jax.Array]:
        points = jax.vmap(lambda key: jax.random.normal(key, (self.training_samples, 3)))(batch["key"])
        points /= jnp.linalg.norm(points, axis=-1, keepdims=True)
        chamfer = losses.chamfer(self._deform(0, points, embedding, train), batch["points"])
        return {"loss": chamfer, "error": chamfer}

    def _deformation_loss(
        self, index: int, batch: Batch, embedding: jax.Array, train: bool
    ) -> dict[str, jax.Array]:
        template, (vertices, kept) = self.template, self._mesh_after(index, embedding)
        vertices = self._deform(index, vertices, embedding, train)
        fit = measure_fit(vertices, template, batch, self.surface_samples if index else 0, kept)
        inner_edges = kept[:, template.edge_faces].all(-1)
        smoothness = losses.smoothness_loss(vertices, template.faces, template.edge_faces, inner_edges)

        def pick_faces(key: jax.Array) -> jax.Array:
            key = jax.random.fold_in(key, 1)  # the batch's own key places the surface samples
            return jax.random.randint(key, (self.training_samples,), 0, len(template.faces))

        faces = jax.vmap(pick_faces)(batch["key"])
        centres = jnp.take_along_axis(self._face_centres(vertices), faces[..., None], axis=1)
        misses = (
            self._estimate(index, centres, embedding, train)
            - losses.nearest(centres, batch["points"]).distances
        )
        estimation = masked_mean(misses**2, jnp.take_along_axis(kept, faces, axis=1))
        regularity = (
            self.edge_weight * fit.edge
            + self.smoothness_weights[index] * smoothness
            + self.normal_weights[index] * fit.normal
        )
        return {
            "loss": fit.chamfer + estimation + regularity,
            "error": fit.chamfer,
            "estimation": estimation,
            "kept_share": kept.mean(-1),
        }

    def _boundary_loss(self, batch: Batch, embedding: jax.Array, train: bool) -> dict[str, jax.Array]:
        vertices, kept = self._mesh_after(2, embedding)
        ends, on_rim = find_boundary(self.template, kept)
        moves = self._rim_moves(vertices, ends, on_rim, embedding, train)
        chamfer = measure_fit(vertices + moves, self.template, batch, self.surface_samples, kept).chamfer
        boundary = losses.boundary_loss(vertices + moves, ends, on_rim)
        displacement = masked_mean(jnp.abs(moves).mean(-1), on_rim)
        return {
            "loss": chamfer + self.boundary_weight * boundary + self.displacement_weight * displacement,
            "error": chamfer,
            "boundary": boundary,
            "kept_share": kept.mean(-1),
        }
