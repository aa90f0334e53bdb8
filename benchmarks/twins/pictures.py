"""The helper networks that turn a picture into another: the mask network and the simplifier."""

import torch
from ml_collections import ConfigDict
from torch import Tensor, nn
from torch.nn import functional

from twins.shared import Batch, Search, convolution, images


def doubling(inputs: int, width: int, normalised: bool = True) -> nn.Module:
    layer = nn.ConvTranspose2d(inputs, width, 4, 2, 1, bias=not normalised)
    return nn.Sequential(layer, nn.BatchNorm2d(width)) if normalised else layer


def wide(inputs: int, width: int, stride: int, normalised: bool) -> nn.Module:
    layer = nn.Conv2d(inputs, width, 4, stride, 1, bias=not normalised)
    return nn.Sequential(layer, nn.BatchNorm2d(width)) if normalised else layer


class Level(nn.Module):
    """One level of the U-Net, around those within it."""

    def __init__(self, settings: ConfigDict, level: int = 0):
        super().__init__()
        widths = settings.generator_widths
        inputs, width, is_last = widths[level - 1] if level else 2, widths[level], level == len(widths) - 1
        self.down = wide(inputs, width, 2, bool(level) and not is_last)
        self.inner = None if is_last else Level(settings, level + 1)
        refines = 2 * (level in settings.refined_levels)
        self.refines = nn.ModuleList(convolution(width, width, 3) for _ in range(refines))
        self.up = doubling(width * (1 if is_last else 2), inputs if level else 1, bool(level))

    def refined(self, x: Tensor, index: int) -> Tensor:
        return x + self.refines[index](x.relu()) if self.refines else x

    def forward(self, x: Tensor) -> Tensor:
        x = self.refined(self.down(x), 0)
        if self.inner:
            x = torch.cat([self.refined(self.inner(functional.leaky_relu(x, 0.2)), 1), x], 1)
        return self.up(x.relu())


class Mask(nn.Module):
    """Its labels are single pixels drawn uniformly, which is less work than ours."""

    def __init__(self, settings: ConfigDict, search: Search):
        super().__init__()
        self.generator, self.corrects, widths = (
            Level(settings),
            settings.corrected_share,
            settings.patch_widths,
        )
        layers = []
        for layer, (inputs, width) in enumerate(zip((2, *widths), widths, strict=False)):
            layers += [
                wide(inputs, width, 2 if layer < len(widths) - 1 else 1, bool(layer)),
                nn.LeakyReLU(0.2),
            ]
        self.discriminator = nn.Sequential(*layers, wide(widths[-1], 1, 1, False))

    def forward(self, batch: Batch) -> Tensor:
        ink, mask = images(batch["sketch"], 1), batch["mask"].float()
        signs, chances = 2 * mask - 1, torch.full_like(mask, 1e-3)
        if self.corrects:
            with torch.no_grad():
                chances += 1e-3 * (self.generator(torch.cat([ink, 0 * ink], 1)) * signs < 0)
        logits = self.generator(torch.cat([ink, signs * chances.bernoulli()], 1)).float()
        fake, real = torch.cat([ink, (logits / 2).tanh()], 1), torch.cat([ink, signs], 1)
        frozen = {name: weight.detach() for name, weight in self.discriminator.named_parameters()}
        fooled = torch.func.functional_call(self.discriminator, frozen, fake)
        odds = torch.cat([-fooled, self.discriminator(fake.detach()), -self.discriminator(real)])
        fit = functional.l1_loss(fake, real) + functional.binary_cross_entropy_with_logits(logits, mask)
        return 100 * fit + functional.softplus(odds).mean()


class Simplifier(nn.Sequential):
    """Its squared error has no loss map, which is less work than ours."""

    def __init__(self, settings: ConfigDict, search: Search):
        widths, layers = settings.layer_widths, []
        for layer, (inputs, width) in enumerate(zip((1, *widths), widths, strict=False)):
            normalised, stride = layer < len(widths) - 1, 2 if layer in settings.halving_layers else 1
            if layer in settings.doubling_layers:
                layers += [doubling(inputs, width, normalised), nn.ReLU()]
            else:
                layers += [convolution(inputs, width, 3 if layer else 5, stride, normalised), nn.ReLU()]
        super().__init__(*layers[:-1], nn.Sigmoid())

    def forward(self, batch: Batch) -> Tensor:
        return functional.mse_loss(
            super().forward(images(batch["sketch"], 1)).float(), images(batch["clean"], 1)
        )
