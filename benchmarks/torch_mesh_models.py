"""Pixel2Mesh, TMNet and the view estimator at paper size in plain PyTorch, as peers for the benchmarks."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_models import encoder, images

from sketchzoo.zoo.templates import Template, sphere


def nearest(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """[b, n, 3], [b, m, 3] -> each point's nearest in the other cloud, [b, n, 1] and [b, m, 1]."""
    with torch.no_grad(), torch.autocast(a.device.type, enabled=False):
        distances = torch.cdist(a, b)
        return distances.argmin(2)[..., None], distances.argmin(1)[..., None]


def mean_square(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1).mean()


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

    def fit(self, vertices: Tensor, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Chamfer to the truth and from it, the edge loss and the normal loss."""
        truth = batch["points"]
        forward, backward = nearest(vertices, truth)
        edges = vertices[:, self.edges[:, 1]] - vertices[:, self.edges[:, 0]]
        normals = batch["normals"].take_along_dim(forward, 1)[:, self.edges]
        return (
            mean_square(vertices - truth.take_along_dim(forward, 1)),
            mean_square(truth - vertices.take_along_dim(backward, 1)),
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
    def __init__(self, inputs: int, narrows: bool):
        super().__init__()
        self.input = GraphConvolution(inputs, 256)
        self.layers = nn.ModuleList(GraphConvolution(256, 256) for _ in range(12))
        self.narrow = GraphConvolution(256, 128) if narrows else None
        self.output = GraphConvolution(128 if narrows else 256, 3)

    def forward(self, x: Tensor, mesh: Mesh) -> tuple[Tensor, Tensor]:
        x = self.input(x, mesh).relu()
        for first in range(0, 12, 2):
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
    def __init__(self) -> None:
        super().__init__()
        self.stages, inputs = nn.ModuleList(), 3
        for width, depth, kernel in (
            (16, 2, 3),
            (32, 3, 3),
            (64, 3, 3),
            (128, 3, 3),
            (256, 3, 5),
            (512, 4, 5),
        ):
            layers = [nn.Conv2d(inputs, width, kernel, 1 if inputs == 3 else 2, kernel // 2)]
            layers += [nn.Conv2d(width, width, 3, 1, 1) for _ in range(depth - 1)]
            self.stages.append(nn.Sequential(*(part for layer in layers for part in (layer, nn.ReLU()))))
            inputs = width
        coarse = sphere(156)
        self.meshes = nn.ModuleList(map(Mesh, (coarse, coarse.subdivided, coarse.subdivided.subdivided)))
        self.blocks = nn.ModuleList([GraphBlock(963, False), GraphBlock(1219, False), GraphBlock(1219, True)])

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        maps = [images(batch["sketch"])]
        for stage in self.stages:
            maps.append(stage(maps[-1]))
        vertices, hidden, loss = 0.4 * self.meshes[0].vertices.expand(len(maps[0]), -1, -1), [], 0
        for index, (block, mesh) in enumerate(zip(self.blocks, self.meshes, strict=True)):
            grid = project(vertices, batch["view"])
            pooled = [functional.grid_sample(tap, grid, "bilinear", "border", False) for tap in maps[-4:]]
            x = torch.cat([vertices, *(features[:, :, 0].mT for features in pooled), *hidden], -1)
            x = self.meshes[index - 1].unpool(x) if index else x
            vertices, *hidden = block(x, mesh)
            to_truth, from_truth, edge, normal = mesh.fit(vertices, batch)
            moves = vertices - x[..., :3]
            change = (
                1500 * mesh.laplacian(moves) + 100 * mean_square(moves)
                if index
                else 150 * mesh.laplacian(moves)
            )
            loss += 0.57**2 * (3000 * (from_truth + 0.55 * to_truth) + 300 * edge + change) + 0.5 * normal
        return loss + 2.5e-6 * sum(x.square().sum() for x in self.blocks.parameters())


def normalised_layers(*widths: int) -> nn.Sequential:
    layers = [
        (nn.Linear(inputs, width, bias=False), nn.BatchNorm1d(width), nn.ReLU())
        for inputs, width in itertools.pairwise(widths)
    ]
    return nn.Sequential(*itertools.chain(*layers))


class PointDecoder(nn.Module):
    """Like ours, it applies the first layer to the embedding once, and not at every point."""

    def __init__(self, outputs: int):
        super().__init__()
        self.position, self.embedding = nn.Linear(3, 1027, bias=False), nn.Linear(1024, 1027, bias=False)
        self.layers = nn.Sequential(
            nn.BatchNorm1d(1027), nn.ReLU(), normalised_layers(1027, 513, 256), nn.Linear(256, outputs)
        )

    def forward(self, points: Tensor, embedding: Tensor) -> Tensor:
        x = self.position(points) + self.embedding(embedding)[:, None]
        return self.layers(x.flatten(0, 1)).unflatten(0, points.shape[:2]).float()


class TMNet(nn.Module):
    """Its longest stage: the encoder, the first deformation and the first error estimator."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.mesh = encoder(), Mesh(sphere(2562))
        self.encoder[-1] = nn.Linear(512, 1024)
        self.deformer, self.estimator = PointDecoder(3), PointDecoder(1)
        self.other_stages = nn.ModuleList(
            [*map(PointDecoder, (3, 1, 2)), normalised_layers(3, 64, 128, 1024, 1024)]
        )

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        embedding, truth = self.encoder(images(batch["sketch"])), batch["points"]
        vertices = self.deformer(self.mesh.vertices.expand(len(truth), -1, -1), embedding).tanh()
        to_truth, from_truth, edge, normal = self.mesh.fit(vertices, batch)
        faces = torch.randint(len(self.mesh.faces), (len(truth), 2500, 1), device=truth.device)
        centres = vertices.detach()[:, self.mesh.faces].mean(2).take_along_dim(faces, 1)
        distances = (centres - truth.take_along_dim(nearest(centres, truth)[0], 1)).norm(dim=-1)
        estimation = functional.mse_loss(self.estimator(centres, embedding)[..., 0].sigmoid(), distances)
        regularity = 0.05 * edge + 5e-7 * self.mesh.smoothness(vertices) + 1e-3 * normal
        return to_truth + from_truth + estimation + regularity


class Viewpoint(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.azimuth, self.rest = encoder(), nn.Linear(256, 24), nn.Linear(256, 4)

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        embedding, view = self.encoder(images(batch["sketch"])), batch["view"][:, 0]
        turns = (15 * torch.arange(24, device=view.device) - view[:, :1] + 180) % 360 - 180
        azimuth = functional.cross_entropy(self.azimuth(embedding).float(), (1 - turns.abs() / 15).relu())
        return azimuth + functional.l1_loss(self.rest(embedding).float(), view[:, 1:])


MESH_MODELS = {"pixel2mesh": Pixel2Mesh, "tmnet": TMNet, "viewpoint": Viewpoint}
