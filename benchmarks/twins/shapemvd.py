"""ShapeMVD."""

import itertools

import torch
from ml_collections import ConfigDict
from torch import Tensor, nn
from torch.nn import functional

from twins.shared import Batch, Search

VIEWS = 12


def encoder(channels: int, widths: tuple[int, ...]) -> nn.Sequential:
    layers = [nn.Sequential(nn.Conv2d(channels, widths[0], 4, 2, 1), nn.LeakyReLU(0.2))]
    for inputs, width in itertools.pairwise(widths):
        convolution = nn.Conv2d(inputs, width, 4, 2, 1, bias=False)
        layers.append(nn.Sequential(convolution, nn.BatchNorm2d(width), nn.LeakyReLU(0.2)))
    return nn.Sequential(*layers)


def upsampling(inputs: int, width: int, bias: bool) -> list[nn.Module]:
    return [nn.Upsample(scale_factor=2), nn.ZeroPad2d((1, 2, 1, 2)), nn.Conv2d(inputs, width, 4, bias=bias)]


class Decoder(nn.Module):
    def __init__(self, settings: ConfigDict):
        super().__init__()
        self.layers, inputs = nn.ModuleList(), settings.down_widths[-1]
        for layer, (width, skip) in enumerate(
            zip(settings.up_widths, settings.down_widths[-2::-1], strict=False)
        ):
            rest = nn.BatchNorm2d(width), nn.ReLU(), nn.Dropout(settings.dropout if layer < 2 else 0)
            self.layers.append(nn.Sequential(*upsampling(inputs, width, False), *rest))
            inputs = width + skip
        self.output = nn.Sequential(*upsampling(inputs, 5, True))

    def forward(self, features: list[Tensor]) -> Tensor:
        x = features[-1]
        for layer, skip in zip(self.layers, features[-2::-1], strict=False):
            x = torch.cat([layer(x), skip], 1)
        return self.output(x).float()


class ShapeMVD(nn.Module):
    """One backward pass gives both players their gradients, so the generator runs once in a step."""

    def __init__(self, settings: ConfigDict, search: Search):
        super().__init__()
        self.encoder, self.judged_views = encoder(2, settings.down_widths), settings.judged_views
        self.decoders = nn.ModuleList(Decoder(settings) for _ in range(VIEWS))
        self.shrinking = 2 ** (len(settings.down_widths) - len(settings.up_widths) - 1)
        widths = settings.discriminator_widths
        side = settings.sketch_size // self.shrinking // 2 ** len(widths)
        self.discriminator = nn.Sequential(
            encoder(7, widths), nn.Flatten(), nn.Linear(side**2 * widths[-1], 1)
        )

    def forward(self, batch: Batch) -> Tensor:
        ink, truth = 1 - batch["sketch"] / 255, batch["maps"].float()
        pair = torch.cat([ink, ink.flip(-1)], 1).contiguous(memory_format=torch.channels_last)
        features = list(itertools.accumulate(self.encoder, lambda x, layer: layer(x), initial=pair))[1:]
        logits = torch.stack([decoder(features) for decoder in self.decoders], 1)

        geometry, mask_logits, mask = logits[:, :, :4].tanh(), 2 * logits[:, :, 4:], truth[:, :, 4:]
        gaps = geometry - truth[:, :, :4]
        error = (mask * (gaps[:, :, 3:].abs() + gaps[:, :, :3].square().sum(2, keepdim=True))).mean()
        error = error + functional.binary_cross_entropy_with_logits(mask_logits, mask)

        views = torch.randperm(VIEWS, device=pair.device)[: self.judged_views]
        sketches = functional.avg_pool2d(pair, self.shrinking)[:, None].expand(-1, len(views), -1, -1, -1)

        def pictures(geometry: Tensor, mask: Tensor) -> Tensor:
            stacked = torch.cat([sketches, geometry[:, views] * mask[:, views], mask[:, views]], 2)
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
