"""The paper-size ShapeMVD in plain PyTorch, written as a peer for the benchmarks."""

import itertools

import torch
from torch import Tensor, nn
from torch.nn import functional

DOWN_WIDTHS = (64, 128, 256, 512, 512, 512, 512)
UP_WIDTHS = (512, 512, 512, 256, 128, 64)
VIEWS = 12


def encoder(channels: int) -> nn.Sequential:
    layers = [nn.Sequential(nn.Conv2d(channels, DOWN_WIDTHS[0], 4, 2, 1), nn.LeakyReLU(0.2))]
    for inputs, width in itertools.pairwise(DOWN_WIDTHS):
        convolution = nn.Conv2d(inputs, width, 4, 2, 1, bias=False)
        layers.append(nn.Sequential(convolution, nn.BatchNorm2d(width), nn.LeakyReLU(0.2)))
    return nn.Sequential(*layers)


def upsampling(inputs: int, width: int, bias: bool) -> list[nn.Module]:
    return [nn.Upsample(scale_factor=2), nn.ZeroPad2d((1, 2, 1, 2)), nn.Conv2d(inputs, width, 4, bias=bias)]


class Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers, inputs = nn.ModuleList(), DOWN_WIDTHS[-1]
        for layer, (width, skip) in enumerate(zip(UP_WIDTHS, DOWN_WIDTHS[-2::-1], strict=True)):
            rest = nn.BatchNorm2d(width), nn.ReLU(), nn.Dropout(0.5) if layer < 2 else nn.Identity()
            self.layers.append(nn.Sequential(*upsampling(inputs, width, False), *rest))
            inputs = width + skip
        self.output = nn.Sequential(*upsampling(inputs, 5, True))

    def forward(self, features: list[Tensor]) -> Tensor:
        x = features[-1]
        for layer, skip in zip(self.layers, features[-2::-1], strict=True):
            x = torch.cat([layer(x), skip], 1)
        return self.output(x).float()


class ShapeMVD(nn.Module):
    """One backward pass gives both players their gradients, so the generator runs once in a step."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.decoders = encoder(2), nn.ModuleList(Decoder() for _ in range(VIEWS))
        self.discriminator = nn.Sequential(encoder(7), nn.Flatten(), nn.Linear(2048, 1))

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        ink, truth = 1 - batch["sketch"] / 255, batch["maps"].float()
        pair = torch.cat([ink, ink.flip(-1)], 1).contiguous(memory_format=torch.channels_last)
        features = list(itertools.accumulate(self.encoder, lambda x, layer: layer(x), initial=pair))[1:]
        logits = torch.stack([decoder(features) for decoder in self.decoders], 1)

        geometry, mask_logits, mask = logits[:, :, :4].tanh(), 2 * logits[:, :, 4:], truth[:, :, 4:]
        gaps = geometry - truth[:, :, :4]
        error = (mask * (gaps[:, :, 3:].abs() + gaps[:, :, :3].square().sum(2, keepdim=True))).mean()
        error = error + functional.binary_cross_entropy_with_logits(mask_logits, mask)

        def pictures(geometry: Tensor, mask: Tensor) -> Tensor:
            stacked = torch.cat([pair[:, None].expand(-1, VIEWS, -1, -1, -1), geometry * mask, mask], 2)
            return stacked.flatten(0, 1).contiguous(memory_format=torch.channels_last)

        fake, real = pictures(geometry, mask_logits.sigmoid()), pictures(truth[:, :, :4], mask)
        frozen = {name: weight.detach() for name, weight in self.discriminator.named_parameters()}
        adversarial = functional.softplus(
            -torch.func.functional_call(self.discriminator, frozen, fake)
        ).mean()
        confusion = (
            functional.softplus(self.discriminator(fake.detach()))
            + functional.softplus(-self.discriminator(real))
        ).mean()
        return error + 0.01 * adversarial + confusion * (confusion > 0.1 * adversarial)
