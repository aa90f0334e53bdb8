"""The encoder and the Chamfer distance that several twins use."""

from collections.abc import Callable

import torch
from ml_collections import ConfigDict
from torch import Tensor, nn

Batch = dict[str, Tensor]
Search = Callable[[Tensor, Tensor, bool], list[Tensor]]
"""[b, n, 3], [b, m, 3], both ways -> each point's nearest in the other cloud: [b, n, 1], and [b, m, 1]."""


def search_by_cdist(a: Tensor, b: Tensor, both_ways: bool) -> list[Tensor]:
    with torch.no_grad(), torch.autocast(a.device.type, enabled=False):
        distances = torch.cdist(a, b)
        # `min` finds the indices in less time than `argmin`.
        return [distances.min(axis).indices[..., None] for axis in (2, 1)[: 1 + both_ways]]


def mean_square(vectors: Tensor) -> Tensor:
    return vectors.square().sum(-1).mean()


def images(sketch: Tensor, channels: int) -> Tensor:
    """uint8 [b, views, h, w] -> [b × views, channels, h, w], in the layout that convolutions prefer."""
    ink = (1 - sketch / 255).flatten(0, 1)[:, None].expand(-1, channels, -1, -1)
    return ink.contiguous(memory_format=torch.channels_last)


def convolution(inputs: int, width: int, kernel: int, stride: int = 1, normalised: bool = True) -> nn.Module:
    layer = nn.Conv2d(inputs, width, kernel, stride, kernel // 2, bias=not normalised)
    return nn.Sequential(layer, nn.BatchNorm2d(width)) if normalised else layer


class Block(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int):
        super().__init__()
        self.first, self.second = convolution(inputs, width, 3, stride), convolution(width, width, 3)
        self.shortcut = convolution(inputs, width, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.shortcut(x) + self.second(self.first(x).relu())).relu()


class Encoder(nn.Sequential):
    def __init__(self, settings: ConfigDict):
        channels, inputs = 3 if settings.imagenet_input else 1, settings.encoder_widths[0]
        layers = [convolution(channels, inputs, 7, 2 if settings.encoder_pools else 4), nn.ReLU()]
        layers += [nn.MaxPool2d(3, 2, 1)] * settings.encoder_pools
        for stage, width in enumerate(settings.encoder_widths):
            for block in range(settings.encoder_depths[stage]):
                layers.append(Block(inputs, width, 2 if stage and not block else 1))
                inputs = width
        super().__init__(
            *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, settings.embedding_size)
        )
        self.channels = channels

    def forward(self, sketch: Tensor) -> Tensor:
        return super().forward(images(sketch, self.channels))
