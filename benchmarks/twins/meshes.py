"""Pixel2Mesh and TMNet."""

import itertools

import torch
from ml_collections import ConfigDict
from torch import Tensor, nn
from torch.nn import functional

from sketchzoo.zoo.templates import Template, sphere
from twins.shared import Batch, Encoder, Search, convolution, images, mean_square


class Mesh(nn.Module):
    """A template's tables, and the losses over them."""

    def __init__(self, template: Template):
        super().__init__()
        for name in ("vertices", "faces", "edges", "edge_faces", "neighbours", "is_neighbour"):
            self.register_buffer(name, torch.tensor(getattr(template, name)))
        adjacency = torch.zeros(len(self.vertices), len(self.vertices))
        adjacency[*self.edges.T] = adjacency[*self.edges.T.flip(0)] = 1
        roots, identity = adjacency.sum(1).sqrt(), torch.eye(len(adjacency))
        laplacian = identity - adjacency / roots / roots[:, None]
        # Dense, as in most PyTorch ports: sparse products have no autocast and do not compile.
        self.register_buffer("support", 2 * laplacian / torch.linalg.eigvalsh(laplacian)[-1] - identity)

    def unpool(self, x: Tensor) -> Tensor:
        return torch.cat([x, x[:, self.edges].mean(2)], 1)

    def fit(self, vertices: Tensor, batch: Batch, search: Search, samples: int = 0) -> tuple[Tensor, ...]:
        """Chamfer to the truth and from it, the edge loss and the normal loss."""
        points, truth, weights = vertices, batch["points"], torch.ones_like(vertices[..., 0])
        if samples:
            rounds, corners = -(-samples // len(self.faces)), vertices[:, self.faces]
            shares = torch.rand(len(vertices), rounds, 3, device=vertices.device).log()
            on_faces = torch.einsum("brk,bfkc->brfc", shares / shares.sum(-1, keepdim=True), corners)
            a, b, c = corners.detach().unbind(2)
            points = torch.cat([vertices, on_faces.flatten(1, 2)], 1)
            weights = torch.cat([0 * weights, (b - a).cross(c - a, -1).norm(dim=-1).tile(rounds)], 1)
        forward, backward = search(points, truth, True)
        edges = vertices[:, self.edges[:, 1]] - vertices[:, self.edges[:, 0]]
        normals = batch["normals"].take_along_dim(forward[:, : len(self.vertices)], 1)[:, self.edges]
        return (
            ((points - truth.take_along_dim(forward, 1)).square().sum(-1) * weights).sum() / weights.sum(),
            mean_square(truth - points.take_along_dim(backward, 1)),
            mean_square(edges),
            (functional.normalize(edges, dim=-1)[:, :, None] * normals).sum(-1).abs().mean(),
        )

    def laplacian(self, moves: Tensor) -> Tensor:
        differences = moves[:, :, None] - moves[:, self.neighbours]
        return mean_square(differences.sum(2) / self.is_neighbour.sum(1, keepdim=True))

    def smoothness(self, vertices: Tensor) -> Tensor:
        a, b, c = vertices[:, self.faces].unbind(2)
        left, right = functional.normalize((b - a).cross(c - a, -1), dim=-1)[:, self.edge_faces].unbind(2)
        return (1 - (left * right).sum(-1)).square().sum(-1).mean()


class GraphConvolution(nn.Module):
    def __init__(self, inputs: int, width: int):
        super().__init__()
        self.own, self.neighbours = nn.Linear(inputs, width), nn.Linear(inputs, width, bias=False)

    def forward(self, x: Tensor, mesh: Mesh) -> Tensor:
        return self.own(x) + mesh.support @ self.neighbours(x)


class GraphBlock(nn.Module):
    def __init__(self, inputs: int, width: int, pairs: int, narrows: bool):
        super().__init__()
        self.input = GraphConvolution(inputs, width)
        self.layers = nn.ModuleList(GraphConvolution(width, width) for _ in range(2 * pairs))
        self.narrow = GraphConvolution(width, width // 2) if narrows else None
        self.output = GraphConvolution(width // 2 if narrows else width, 3)

    def forward(self, x: Tensor, mesh: Mesh) -> tuple[Tensor, Tensor]:
        x = self.input(x, mesh).relu()
        for first in range(0, len(self.layers), 2):
            x = (x + self.layers[first + 1](self.layers[first](x, mesh).relu(), mesh).relu()) / 2
        return self.output(self.narrow(x, mesh).relu() if self.narrow else x, mesh).float(), x


def project(points: Tensor, view: Tensor) -> Tensor:
    """[b, v, 3], [b, 1, 5] -> [b, 1, v, 2], from −1 to 1 as `grid_sample` wants."""
    azimuth, elevation, scale, left, top = view.unbind(-1)
    azimuth, elevation, (x, y, z) = azimuth.deg2rad(), elevation.deg2rad(), points.unbind(-1)
    right, ahead = x * azimuth.cos() - z * azimuth.sin(), x * azimuth.sin() + z * azimuth.cos()
    up, near = y * elevation.cos() - ahead * elevation.sin(), y * elevation.sin() + ahead * elevation.cos()
    zoom = scale / (1 - near / 2).clamp(min=0.1)
    return 2 * torch.stack([left + zoom * right, top - zoom * up], -1)[:, None] - 1


class Pixel2Mesh(nn.Module):
    def __init__(self, settings: ConfigDict, search: Search):
        super().__init__()
        self.settings, self.search = settings.to_dict(), search
        self.stages, inputs = nn.ModuleList(), settings.input_channels
        for stage, width in enumerate(settings.trunk_widths):
            self.stages.append(nn.Sequential())
            for layer in range(settings.trunk_depths[stage]):
                kernel, stride = (3, 1) if layer else (settings.trunk_kernels[stage], 2 if stage else 1)
                self.stages[-1] += nn.Sequential(
                    convolution(inputs, width, kernel, stride, settings.trunk_batch_norm), nn.ReLU()
                )
                inputs = width
        coarse, widths = sphere(settings.template_vertices), settings.graph_widths
        self.meshes = nn.ModuleList(map(Mesh, (coarse, coarse.subdivided, coarse.subdivided.subdivided)))
        self.blocks = nn.ModuleList(
            GraphBlock(3 + sum(settings.trunk_widths[-4:]) + before, width, settings.graph_pairs, index == 2)
            for index, (before, width) in enumerate(itertools.pairwise((0, *widths)))
        )

    def forward(self, batch: Batch) -> Tensor:
        settings = self.settings
        maps = [images(batch["sketch"], settings["input_channels"])]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        vertices, hidden, loss = 0.4 * self.meshes[0].vertices.expand(len(maps[0]), -1, -1), [], 0
        for index, (block, mesh) in enumerate(zip(self.blocks, self.meshes, strict=True)):
            grid = project(vertices, batch["view"])
            pooled = [functional.grid_sample(tap, grid, "bilinear", "border", False) for tap in maps[-4:]]
            x = torch.cat([vertices, *(features[:, :, 0].mT for features in pooled), *hidden], -1)
            x = self.meshes[index - 1].unpool(x) if index else x
            vertices, *hidden = block(x, mesh)
            vertices = vertices + x[..., :3] if settings["predicts_offsets"] else vertices
            to_truth, from_truth, edge, normal = mesh.fit(
                vertices, batch, self.search, settings["surface_samples"]
            )
            moves = vertices - x[..., :3]
            squared_lengths = (
                settings["chamfer_weight"] * (from_truth + settings["to_truth_share"] * to_truth)
                + settings["edge_weight"] * edge
                + settings["laplacian_weight"] * mesh.laplacian(moves) * (1 if index else 0.1)
                + settings["move_weight"] * mean_square(moves) * bool(index)
            )
            loss += 0.57**2 * squared_lengths + settings["normal_weight"] * normal
        if settings["graph_decay"]:
            loss += settings["graph_decay"] / 2 * sum(x.square().sum() for x in self.blocks.parameters())
        return loss


def normalised_layers(*widths: int) -> nn.Sequential:
    layers = [
        (nn.Linear(inputs, width, bias=False), nn.BatchNorm1d(width), nn.ReLU())
        for inputs, width in itertools.pairwise(widths)
    ]
    return nn.Sequential(*itertools.chain(*layers))


class PointDecoder(nn.Module):
    """Like ours, it applies the first layer to the embedding once, and not at every point."""

    def __init__(self, settings: ConfigDict, outputs: int):
        super().__init__()
        first, *_, last = widths = settings.mlp_widths
        self.position = nn.Linear(3, first, bias=False)
        self.embedding = nn.Linear(settings.embedding_size, first, bias=False)
        self.layers = nn.Sequential(
            nn.BatchNorm1d(first), nn.ReLU(), normalised_layers(*widths), nn.Linear(last, outputs)
        )

    def forward(self, points: Tensor, embedding: Tensor) -> Tensor:
        x = self.position(points) + self.embedding(embedding)[:, None]
        return self.layers(x.flatten(0, 1)).unflatten(0, points.shape[:2]).float()


class TMNet(nn.Module):
    """Its longest stage: the encoder, the first deformation and the first error estimator."""

    def __init__(self, settings: ConfigDict, search: Search):
        super().__init__()
        self.encoder, self.mesh = Encoder(settings), Mesh(sphere(settings.template_vertices))
        self.samples, self.search = settings.training_samples, search
        self.deformer, self.estimator = PointDecoder(settings, 3), PointDecoder(settings, 1)
        self.other_stages = nn.ModuleList(PointDecoder(settings, outputs) for outputs in (3, 1, 2))
        if settings.stage_shares[0]:
            self.other_stages.append(
                normalised_layers(3, *settings.point_encoder_widths, settings.embedding_size)
            )

    def forward(self, batch: Batch) -> Tensor:
        embedding, truth = self.encoder(batch["sketch"]), batch["points"]
        vertices = self.deformer(self.mesh.vertices.expand(len(truth), -1, -1), embedding).tanh()
        to_truth, from_truth, edge, normal = self.mesh.fit(vertices, batch, self.search)
        faces = torch.randint(len(self.mesh.faces), (len(truth), self.samples, 1), device=truth.device)
        centres = vertices.detach()[:, self.mesh.faces].mean(2).take_along_dim(faces, 1)
        distances = (centres - truth.take_along_dim(self.search(centres, truth, False)[0], 1)).norm(dim=-1)
        estimation = functional.mse_loss(self.estimator(centres, embedding)[..., 0].sigmoid(), distances)
        regularity = 0.05 * edge + 5e-7 * self.mesh.smoothness(vertices) + 1e-3 * normal
        return to_truth + from_truth + estimation + regularity
