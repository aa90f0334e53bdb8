"""The models that are an embedding and a few dense layers: PSGN, OccNet and two helpers."""

import itertools

import torch
from ml_collections import ConfigDict
from torch import Tensor, nn
from torch.nn import functional

from twins.shared import Batch, Encoder, Search, mean_square


class PSGN(nn.Module):
    def __init__(self, settings: ConfigDict, search: Search):
        super().__init__()
        self.encoder, self.search = Encoder(settings), search
        widths = (settings.embedding_size, *settings.decoder_widths)
        hidden = [layer for pair in itertools.pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
        self.decoder = nn.Sequential(*hidden, nn.Linear(widths[-1], 3 * settings.points))

    def forward(self, batch: Batch) -> Tensor:
        points, truth = (
            self.decoder(self.encoder(batch["sketch"])).float().unflatten(1, (-1, 3)),
            batch["points"],
        )
        forward, backward = self.search(points, truth, True)
        there, back = points - truth.take_along_dim(forward, 1), truth - points.take_along_dim(backward, 1)
        return mean_square(there) + mean_square(back)


class ConditionalNorm(nn.Module):
    def __init__(self, embedding_size: int, width: int):
        super().__init__()
        self.norm, self.condition = nn.BatchNorm1d(width, affine=False), nn.Linear(embedding_size, 2 * width)

    def forward(self, x: Tensor, embedding: Tensor) -> Tensor:
        scale, shift = self.condition(embedding)[:, None].chunk(2, dim=-1)
        return (self.norm(x.flatten(0, 1)).view_as(x) * scale + shift).relu()


class OccNet(nn.Module):
    def __init__(self, settings: ConfigDict, search: Search):
        super().__init__()
        width, layers = settings.decoder_width, 2 * settings.decoder_blocks
        self.encoder, self.output = Encoder(settings), nn.Linear(width, 1)
        self.input = nn.Linear(3 + 6 * settings.frequencies, width)
        self.norms = nn.ModuleList(ConditionalNorm(settings.embedding_size, width) for _ in range(layers + 1))
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(layers))
        self.register_buffer("octaves", torch.pi * 2.0 ** torch.arange(1, settings.frequencies + 1))

    def forward(self, batch: Batch) -> Tensor:
        queries, inside = batch["queries"], batch["inside"].float()
        if "points" in batch:
            queries = torch.cat([queries, batch["points"]], 1)
            inside = functional.pad(inside, (0, batch["points"].shape[1]), value=1)
        angles = (queries[..., None] * self.octaves).flatten(2)
        x = self.input(torch.cat([queries, angles.sin(), angles.cos()], -1))
        embedding = self.encoder(batch["sketch"])
        for first in range(0, len(self.layers), 2):
            y = self.layers[first](self.norms[first](x, embedding))
            x = x + self.layers[first + 1](self.norms[first + 1](y, embedding))
        logits = self.output(self.norms[-1](x, embedding))[..., 0].float()
        return functional.binary_cross_entropy_with_logits(logits, inside, reduction="sum") / len(x)


class Viewpoint(nn.Module):
    def __init__(self, settings: ConfigDict, search: Search):
        super().__init__()
        self.encoder, self.rest = Encoder(settings), nn.Linear(settings.embedding_size, 4)
        self.azimuth = nn.Linear(settings.embedding_size, settings.azimuth_bins)

    def forward(self, batch: Batch) -> Tensor:
        embedding, view, bins = self.encoder(batch["sketch"]), batch["view"][:, 0], self.azimuth.out_features
        turns = (360 / bins * torch.arange(bins, device=view.device) - view[:, :1] + 180) % 360 - 180
        targets = (1 - turns.abs() * bins / 360).relu()
        azimuth = functional.cross_entropy(self.azimuth(embedding).float(), targets)
        return azimuth + functional.l1_loss(self.rest(embedding).float(), view[:, 1:])


class Descriptor(nn.Module):
    def __init__(self, settings: ConfigDict, search: Search):
        super().__init__()
        self.encoder, self.sizes = Encoder(settings), [settings.kind_size, settings.form_size]
        self.head = nn.Linear(settings.embedding_size, sum(self.sizes))
        self.prototypes = nn.Parameter(torch.randn(settings.categories, settings.kind_size))

    def forward(self, batch: Batch) -> Tensor:
        pictures = batch["sketch"].flatten(0, 1)[:, None].float()
        slants = torch.eye(2, 3) + 0.1 * torch.randn(len(pictures), 2, 3)
        bends = functional.interpolate(
            0.05 * torch.randn(len(pictures), 2, 4, 4), pictures.shape[2:], mode="bicubic"
        )
        grid = functional.affine_grid(slants, list(pictures.shape), False) + bends.movedim(1, -1)
        warped = functional.grid_sample(pictures, grid.to(pictures.device), align_corners=False)
        kind, form = map(
            functional.normalize, self.head(self.encoder(warped).relu()).float().split(self.sizes, 1)
        )
        logits, partners = 12 * kind @ functional.normalize(self.prototypes).T, 10 * form[::2] @ form[1::2].T
        naming = functional.cross_entropy(logits, batch["category"].long().repeat_interleave(2))
        return naming - (partners.log_softmax(0) + partners.log_softmax(1)).diagonal().mean() / 2
