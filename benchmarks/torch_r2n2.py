"""The paper-size 3D-R2N2 in plain PyTorch, written as a peer for the benchmarks."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.functional import leaky_relu


class Stage(nn.Module):
    def __init__(self, number: int, inputs: int, width: int):
        super().__init__()
        self.first = nn.Conv2d(inputs, width, 7 if number == 1 else 3, padding="same")
        self.second = nn.Conv2d(width, width, 3, padding=1)
        self.shortcut = nn.Conv2d(inputs, width, 1) if number in (2, 3, 5) else nn.Identity()
        self.is_residual = number not in (1, 4)

    def forward(self, x: Tensor) -> Tensor:
        y = leaky_relu(self.second(leaky_relu(self.first(x))))
        return functional.max_pool2d(y + self.shortcut(x) if self.is_residual else y, 2, padding=1)


class Block(nn.Module):
    def __init__(self, inputs: int, width: int):
        super().__init__()
        # A transposed convolution is an unpooling and a convolution that skips the zeros.
        self.first = nn.ConvTranspose3d(inputs, width, 3, 2, padding=1, output_padding=1)
        self.second = nn.Conv3d(width, width, 3, padding=1)
        self.shortcut = nn.Conv3d(inputs, width, 1) if inputs != width else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        unpooled = x.new_zeros(*x.shape[:2], *(2 * side for side in x.shape[2:]))
        unpooled[..., ::2, ::2, ::2] = x
        return self.shortcut(unpooled) + leaky_relu(self.second(leaky_relu(self.first(x))))


class R2N2(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = (3, 96, 128, 256, 256, 256, 256)
        stages = [Stage(number, widths[number - 1], widths[number]) for number in range(1, 7)]
        self.encoder = nn.Sequential(*stages, nn.Flatten(), nn.Linear(2304, 1024), nn.LeakyReLU())
        self.input, self.bias = nn.Linear(1024, 384 * 64, bias=False), nn.Parameter(torch.zeros(384))
        self.gates = nn.Conv3d(128, 256, 3, padding=1, bias=False)
        self.candidate = nn.Conv3d(128, 128, 3, padding=1, bias=False)
        self.blocks = nn.Sequential(Block(128, 128), Block(128, 128), Block(128, 64))
        self.tail = nn.ModuleList(nn.Conv3d(inputs, 32, 3, padding=1) for inputs in (64, 32, 32))
        self.output = nn.Conv3d(32, 1, 3, padding=1)

    def to(self, device: str, memory_format: torch.memory_format) -> "R2N2":
        """PyTorch refuses a layout for pictures on 3D kernels, which have one of their own."""
        super().to(device).encoder.to(memory_format=memory_format)
        for layers in (self.gates, self.candidate, self.blocks, self.tail, self.output):
            layers.to(memory_format=torch.channels_last_3d)
        return self

    def logits(self, sketch: Tensor, counts: Tensor) -> Tensor:
        """uint8 [b, views, 127, 127] and [b] -> [b, 32, 32, 32], from each example's first `counts` views."""
        ink = (1 - sketch / 255).flatten(0, 1)[:, None].expand(-1, 3, -1, -1)
        embeddings = self.encoder(ink.contiguous(memory_format=torch.channels_last))
        inputs = (self.input(embeddings).view(*sketch.shape[:2], 4, 4, 4, -1) + self.bias).movedim(-1, 2)
        state = (1 - inputs[:, 0, :128].sigmoid()) * inputs[:, 0, 256:].tanh()
        for view in range(1, sketch.shape[1]):
            update, reset = (inputs[:, view, :256] + self.gates(state)).sigmoid().chunk(2, dim=1)
            candidate = (inputs[:, view, 256:] + self.candidate(reset * state)).tanh()
            is_read = (view < counts).view(-1, 1, 1, 1, 1)
            state = torch.where(is_read, update * state + (1 - update) * candidate, state)
        x = leaky_relu(self.tail[0](self.blocks(state)))
        return self.output(leaky_relu(self.tail[1](x)) + self.tail[2](x))[:, 0].float()

    def forward(self, batch: dict[str, Tensor]) -> Tensor:
        sketch = batch["sketch"]
        counts = torch.randint(1, sketch.shape[1] + 1, (len(sketch),), device=sketch.device)
        loss = functional.binary_cross_entropy_with_logits(
            self.logits(sketch, counts), batch["voxels"].float()
        )
        return loss + 5e-5 / 2 * sum(x.square().sum() for x in self.parameters() if x.ndim > 1)
