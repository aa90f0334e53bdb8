"""The paper-size models in plain PyTorch, written as peers for the benchmarks."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_r2n2 import R2N2
from torch_shapemvd import ShapeMVD


class Block(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, 1, 1, bias=False), nn.BatchNorm2d(width)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1:
            self.downsample = nn.Sequential(
                nn.Conv2d(inputs, width, 1, stride, bias=False), nn.BatchNorm2d(width)
            )

    def forward(self, x: Tensor) -> Tensor:
        return (self.downsample(x) + self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))).relu()


def encoder() -> nn.Module:
    layers = [nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    for inputs, width in ((64, 64), (64, 128), (128, 256), (256, 512)):
        layers += [Block(inputs, width, width // inputs), Block(width, width, 1)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 256))


def images(sketch: Tensor) -> Tensor:
    """uint8 [b, 1, h, w] -> [b, 3, h, w], in the layout that PyTorch's convolutions prefer."""
    return ((sketch / 255 - 0.45) / 0.225).expand(-1, 3, -1, -1).contiguous(memory_format=torch.channels_last)


class PSGN(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = encoder()
        hidden = [layer for inputs in (256, 512, 512) for layer in (nn.Linear(inputs, 512), nn.ReLU())]
        self.decoder = nn.Sequential(*hidden, nn.Linear(512, 3 * 2048))

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        points, truth = (
            self.decoder(self.encoder(images(batch["sketch"]))).float().unflatten(1, (-1, 3)),
            batch["points"],
        )
        with torch.no_grad(), torch.autocast(points.device.type, enabled=False):
            distances = torch.cdist(points, truth)
            forward, backward = distances.argmin(2), distances.argmin(1)
        there = points - truth.take_along_dim(forward[..., None], 1)
        back = truth - points.take_along_dim(backward[..., None], 1)
        return there.square().sum(-1).mean() + back.square().sum(-1).mean()


class ConditionalNorm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.condition = nn.BatchNorm1d(256, affine=False), nn.Linear(256, 512)

    def forward(self, x: Tensor, embedding: Tensor) -> Tensor:
        scale, shift = self.condition(embedding)[:, None].chunk(2, dim=-1)
        return (self.norm(x.flatten(0, 1)).view_as(x) * scale + shift).relu()


class OccNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.input, self.output = encoder(), nn.Linear(3, 256), nn.Linear(256, 1)
        self.norms = nn.ModuleList(ConditionalNorm() for _ in range(11))
        self.layers = nn.ModuleList(nn.Linear(256, 256) for _ in range(10))

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        embedding, x = self.encoder(images(batch["sketch"])), self.input(batch["queries"])
        for first in range(0, 10, 2):
            y = self.layers[first](self.norms[first](x, embedding))
            x = x + self.layers[first + 1](self.norms[first + 1](y, embedding))
        logits = self.output(self.norms[10](x, embedding))[..., 0].float()
        return functional.binary_cross_entropy_with_logits(
            logits, batch["inside"].float(), reduction="sum"
        ) / len(x)


MODELS = {"psgn": PSGN, "occnet": OccNet, "r2n2": R2N2, "shapemvd": ShapeMVD}
