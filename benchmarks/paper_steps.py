"""Every paper-size training step on one GPU, beside the same network in PyTorch.

python benchmarks/paper_steps.py
python benchmarks/paper_steps.py --device cpu --batch-size 2 --steps 1    # only checks that it runs
"""

import argparse
import os
from collections.abc import Callable

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # PyTorch needs some of the memory
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")

import jax
import numpy as np
import torch
from timing import time_side_by_side, write_results
from torch_mesh_models import MESH_MODELS
from torch_models import MODELS

from sketchzoo import experiments, zoo
from sketchzoo.experiments import devices
from sketchzoo.experiments.step import plan_phases


def random_batch(needs: zoo.Needs, size: int) -> dict[str, np.ndarray]:
    rng, tops = np.random.default_rng(0), {"sketch": 255, "inside": 1, "voxels": 1}
    return {
        name: (
            rng.integers(tops[name] + 1, size=x.shape) if name in tops else rng.random(x.shape) - 0.5
        ).astype(x.dtype)
        for name, x in needs.blank_batch(size).items()
    }


def our_steps(architecture: str, dtype: str, size: int, steps: int) -> tuple[Callable[[], float], int, dict]:
    """A function that takes some steps and returns the loss; the parameter count; and the batch."""
    config = experiments.load_config(f"{architecture}:paper", {"dtype": dtype, "batch_size": size})
    model = zoo.create(architecture, config.model.to_dict())
    phase = max(plan_phases(model, config), key=lambda phase: phase.stop - phase.start)
    batch = random_batch(model.needs(), size)
    variables = jax.jit(zoo.initialize, static_argnums=0)(model, jax.random.key(0))
    state, step = (
        devices.replicate(phase.fresh_state(variables)),
        devices.parallel(phase.train_step, donate=True),
    )
    on_device = devices.distribute(batch | {"row": np.arange(size)}, devices.local_rows(size, 1))

    def run() -> float:
        nonlocal state
        for _ in range(steps):
            state, metrics = step(state, on_device)
        jax.block_until_ready(state)
        return float(devices.first_replica(metrics)["main/loss"])

    return run, sum(x.size for x in jax.tree.leaves(variables["params"])), batch


def their_steps(
    architecture: str, batch: dict, device: str, steps: int, compiled: bool
) -> tuple[Callable[[], float], int]:
    model = (MODELS | MESH_MODELS)[architecture]().to(device, memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(model.parameters(), 1e-4, fused=True)
    forward = torch.compile(model) if compiled else model
    tensors = {name: torch.from_numpy(array).to(device) for name, array in batch.items()}

    def run() -> float:
        for _ in range(steps):
            optimizer.zero_grad()
            with torch.autocast(device, torch.bfloat16, enabled=compiled):
                loss = forward(tensors)
            loss.backward()
            optimizer.step()
        return loss.item()  # which waits for the device

    return run, sum(x.numel() for x in model.parameters())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", choices=("cuda", "cpu"))
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--steps", type=int, default=20, help="in each timed round")
    args = parser.parse_args()
    jax.config.update("jax_platforms", args.device)
    torch.backends.cudnn.benchmark = True

    rows = []
    for architecture in zoo.list_architectures():
        contenders = {}
        for dtype in ("float32", "bfloat16"):
            contenders[f"ours_{dtype}"], parameters, batch = our_steps(
                architecture, dtype, args.batch_size, args.steps
            )
        for name, compiled in (("eager_float32", False), ("compiled_bfloat16", True)):
            contenders[name], theirs = their_steps(architecture, batch, args.device, args.steps, compiled)
            assert theirs == parameters, f"{architecture}: the two networks differ"
        timings = time_side_by_side(contenders, rounds=3)
        assert all(np.isfinite(timing.answer) for timing in timings.values()), timings
        ms = {f"{name}_ms": 1000 * timing.seconds / args.steps for name, timing in timings.items()}
        ratios = {
            f"ratio_to_{name}": ms[f"{name}_ms"] / ms["ours_bfloat16_ms"]
            for name in ("eager_float32", "compiled_bfloat16")
        }
        rows.append(
            {"model": architecture, "device": devices.describe(), "batch": args.batch_size} | ms | ratios
        )
        print(rows[-1], flush=True)
    if args.device == "cuda":
        write_results("paper_steps", rows)


if __name__ == "__main__":
    main()
