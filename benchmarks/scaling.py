"""An estimate of how paper-size steps scale, from the operations and bytes in their compiled programs.

    python benchmarks/scaling.py

Nothing here is timed. The device's speed and the network's are assumptions, which the options change.
"""

import argparse
import math
import re

import jax
from timing import write_results

from sketchzoo import experiments, zoo
from sketchzoo.experiments import devices
from sketchzoo.experiments.step import plan_phases

DEVICE_COUNTS = (8, 64, 256)
ARCHITECTURES = ("psgn", "occnet")  # with one stage, and no layers in a loop, whose body XLA counts once


def measure(architecture: str, batch_size: int) -> dict[str, float]:
    """One device's share of a step, from its program as lowered for a TPU."""
    config = experiments.load_config(f"{architecture}:paper", {"dtype": "bfloat16", "batch_size": batch_size})
    phase = plan_phases(zoo.create(architecture, config.model.to_dict()), config)[0]
    state, batch = phase.argument_shapes()
    lowered = (
        jax.jit(devices.parallel(phase.train_step)).trace(state, batch).lower(lowering_platforms=("tpu",))
    )
    results = re.findall(r"= (\S+) all-reduce\(", lowered.as_text("hlo"))
    sizes = [
        math.prod(map(int, filter(None, result.split("[")[1].split("]")[0].split(",")))) for result in results
    ]
    gradients = jax.tree.leaves(state["variables"])
    # Those beyond one for each variable and metric are batch norm's, and each must end before the next layer.
    layers = len(jax.tree.leaves(state["variables"]["batch_stats"])) // 2
    assert len(sizes) >= len(gradients) + 2 * layers
    return {
        "gflop": lowered.cost_analysis()["flops"] / 1e9,
        "all_reduce_mb": 4 * sum(sizes) / 1e6,
        "serial_all_reduces": 2 * layers + 1,
        "input_mb": sum(x.size * x.dtype.itemsize for x in batch.values()) / 1e6,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch-size", type=int, default=64, help="for each device")
    parser.add_argument("--tflops", type=float, default=50, help="that one device sustains")
    parser.add_argument("--gb-per-second", type=float, default=25, help="into each device")
    parser.add_argument(
        "--hop-microseconds", type=float, default=5, help="of one exchange between two devices"
    )
    args = parser.parse_args()

    rows = []
    for architecture in ARCHITECTURES:
        row = {"model": architecture} | measure(architecture, args.batch_size)
        compute = row["gflop"] / args.tflops / 1e3
        for count in DEVICE_COUNTS:
            transfer = 2 * (count - 1) / count * row["all_reduce_mb"] / args.gb_per_second / 1e3
            latency = row["serial_all_reduces"] * 2 * math.log2(count) * args.hop_microseconds / 1e6
            row[f"estimated_efficiency_{count}"] = compute / (compute + transfer + latency)
        rows.append(row)
    print(write_results("scaling", rows).read_text())


if __name__ == "__main__":
    main()
