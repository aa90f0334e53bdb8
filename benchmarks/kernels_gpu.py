"""Times Chamfer, F-score and EMD on a GPU beside plain PyTorch, by device time, and checks every answer.

    python benchmarks/kernels_gpu.py MESH_DIR

Needs CUDA builds of JAX and PyTorch in one environment. Writes results/kernels_gpu.csv.
"""

import functools
import os
from collections.abc import Callable
from typing import Any

import jax
import torch
from kernels_cases import Shapes, command_line
from kernels_rows import DENSE, EMD, SPARSE, TRAINING, Answer, measure
from timing import wall_seconds, write_results

from sketchzoo.losses import auction
from sketchzoo.losses.earth_movers import TOLERANCE
from sketchzoo.metrics.surface import THRESHOLD

QUERIES_AT_ONCE = 4096


def neighbour_offsets(a: torch.Tensor, b: torch.Tensor) -> list[torch.Tensor]:
    """[..., n, 3], [..., m, 3] -> [..., n, 3] and [..., m, 3].

    `cdist` takes its fast matrix product, which loses digits, so the chosen pairs are measured again.
    """
    with torch.no_grad():
        forward, columns = [], []
        for chunk in a.split(QUERIES_AT_ONCE, -2):
            distances = torch.cdist(chunk, b)
            forward.append(distances.argmin(-1))
            columns.append(distances.min(-2))
        best_chunk = torch.stack([column.values for column in columns]).argmin(0)
        within = torch.stack([column.indices for column in columns]).gather(0, best_chunk[None])[0]
    ways = (a, b, torch.cat(forward, -1)), (b, a, best_chunk * QUERIES_AT_ONCE + within)
    return [queries - targets.take_along_dim(indices[..., None], -2) for queries, targets, indices in ways]


def chamfer_with_gradient(a: torch.Tensor, b: torch.Tensor) -> Answer:
    a = a.detach().requires_grad_()
    forward, backward = (offsets.square().sum(-1).mean() for offsets in neighbour_offsets(a, b))
    return (forward + backward).detach(), *torch.autograd.grad(forward + backward, a)


def chamfer_and_fscore(a: torch.Tensor, b: torch.Tensor) -> Answer:
    ways = [offsets.square().sum(-1) for offsets in neighbour_offsets(a, b)]
    precision, recall = ((way < THRESHOLD**2).float().mean() for way in ways)
    return ways[0].mean() + ways[1].mean(), (2 * precision * recall / (precision + recall)).nan_to_num()


def certified_emd(a: torch.Tensor, b: torch.Tensor) -> Answer:
    """An auction on a stored cost matrix, with our steps and tolerance: PyTorch has no assignment solver."""
    costs = (a[:, None] - b).norm(dim=-1)
    prices, step = torch.zeros_like(costs[0]), auction.FIRST_STEP / 2
    everyone = torch.arange(len(a), device=a.device)
    while True:
        owners, waiting = torch.full_like(everyone, -1), everyone
        while len(waiting):
            outlays, items = (costs[waiting] + prices).topk(2, largest=False)
            wanted = items[:, 0]
            bids = prices[wanted] + outlays[:, 1] - outlays[:, 0] + step
            prices = prices.scatter_reduce(0, wanted, bids, "amax")
            winners = torch.where(bids == prices[wanted], waiting, -1)
            owners = owners.scatter_reduce(0, wanted, winners, "amax", include_self=False)
            waiting = everyone[torch.bincount(owners + 1, minlength=len(a) + 1)[1:] == 0]
        distance = costs[owners, everyone].mean()
        if step <= TOLERANCE * (float(distance) - step):
            return distance, (costs + prices).amin(1).mean() - prices.mean()
        step = max(step / auction.STEP_DIVISOR, 0.9 * TOLERANCE * float(distance))


def device_seconds(work: Callable[[], Any]) -> float:
    """The time that the GPU was busy. The profiler hears of every kernel in the process, JAX's too."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        work()
        torch.cuda.synchronize()
    on_device = [event for event in profile.events() if event.device_type == torch.autograd.DeviceType.CUDA]
    if not on_device:
        raise SystemExit("The profiler recorded no GPU kernel.")
    return sum(event.time_range.elapsed_us() for event in on_device) / 1e6


def main() -> None:
    options = command_line(__doc__).parse_args()
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # leaves memory for PyTorch
    if options.smoke:
        jax.config.update("jax_platforms", "cpu")
    elif not (torch.cuda.is_available() and jax.default_backend() == "gpu"):
        raise SystemExit("JAX and PyTorch must both see a GPU. Without one, pass --smoke.")
    device, clock = ("cpu", wall_seconds) if options.smoke else ("cuda", device_seconds)
    shapes = Shapes(options.meshes, options.smoke)

    def on_host(answer: Answer) -> Answer:
        return tuple(value.cpu().numpy() for value in answer)

    rows = []
    for work, kernel in (
        (TRAINING, chamfer_with_gradient),
        (SPARSE, chamfer_and_fscore),
        (DENSE, chamfer_and_fscore),
        (EMD, certified_emd),
    ):
        for case in work.cases(shapes):
            peer = functools.partial(
                kernel, *(torch.tensor(cloud, device=device) for cloud in (case.a, case.b))
            )
            rows.append(
                measure(work, case, {f"PyTorch {torch.__version__}": peer}, options.rounds, clock, on_host)
            )
    if not options.smoke:
        gpu = {"machine": torch.cuda.get_device_name()}
        print(write_results("kernels_gpu", [row | gpu for row in rows], options.results))


if __name__ == "__main__":
    main()
