"""Times Chamfer, F-score and EMD on the CPU beside PyTorch3D, SciPy and POT, and checks every answer.

    python benchmarks/kernels.py MESH_DIR --pytorch3d-python ENV/bin/python

Needs Linux, `pip install pot`, and an environment with PyTorch3D. Writes results/kernels.csv.
"""

import functools
import multiprocessing
import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import jax
import numpy as np
import ot
from kernels_cases import Case, Shapes, command_line
from kernels_rows import DENSE, EMD, SPARSE, TRAINING, Answer, Kernel, Row, Work, measure
from pytorch3d_peer import PyTorch3D
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from timing import write_results

from sketchzoo.metrics.surface import THRESHOLD


def kd_tree_scores(a: np.ndarray, b: np.ndarray, tidy: bool) -> Answer:
    """Builds both trees at once, and queries on every core. An untidy tree is quicker to build."""

    def distances(queries: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return cKDTree(targets, balanced_tree=tidy, compact_nodes=tidy).query(queries, workers=-1)[0]

    with ThreadPoolExecutor(2) as pool:
        ways = list(pool.map(distances, (a, b), (b, a)))
    precision, recall = (np.mean(way < THRESHOLD) for way in ways)
    return sum(np.mean(way**2) for way in ways), 2 * precision * recall / (precision + recall or 1)


def scipy_emd(a: np.ndarray, b: np.ndarray) -> Answer:
    costs = cdist(a, b)
    return (costs[linear_sum_assignment(costs)].mean(),) * 2  # an exact answer is its own lower bound


def pot_emd(a: np.ndarray, b: np.ndarray) -> Answer:
    return (ot.emd2([], [], cdist(a, b), numItermax=10**9),) * 2


KD_TREES = {
    "cKDTree": functools.partial(kd_tree_scores, tidy=True),
    "cKDTree, unbalanced": functools.partial(kd_tree_scores, tidy=False),
}
PEERS: list[tuple[Work, dict[str, Kernel]]] = [
    (SPARSE, {**KD_TREES}),
    (DENSE, {**KD_TREES}),
    (EMD, {"SciPy": scipy_emd, "POT": pot_emd}),
]


def against_pytorch3d(python: Path, shapes: Shapes, rounds: int) -> Iterator[Row]:
    with PyTorch3D(python) as peer:
        ask, folder = peer.ask, peer.folder

        def last_answer(_: Answer) -> Answer:
            ask(f"save {folder}/answer.npz")
            with np.load(f"{folder}/answer.npz") as saved:
                return saved["loss"], saved["gradient"]

        for case in TRAINING.cases(shapes):
            np.save(f"{folder}/clouds.npy", [case.a, case.b])
            name = ask(f"load {folder}/clouds.npy")
            yield measure(TRAINING, case, {name: lambda: (ask("run"),)}, rounds, answer_of=last_answer)


def memory(work: Work, case: Case) -> Row:
    """Measured in a fresh process, where no earlier work has left memory to reuse."""
    index = [other for other, _ in PEERS].index(work)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_resident_growth, index, case).result()


def _resident_growth(index: int, case: Case) -> Row:
    def megabytes(field: str) -> float:
        return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6

    (jax.numpy.zeros(1) + 1).block_until_ready()  # starts JAX's runtime and compiler
    idle = megabytes("VmRSS")
    kernel = jax.jit(PEERS[index][0].ours).lower(case.a, case.b).compile()
    compiled, compiling_peak = megabytes("VmRSS"), megabytes("VmHWM")
    Path("/proc/self/clear_refs").write_text("5")  # restarts this process's record of its peak
    jax.block_until_ready(kernel(case.a, case.b))
    peak, buffers = megabytes("VmHWM"), kernel.memory_analysis()
    return {
        "buffers_mb": (buffers.temp_size_in_bytes + buffers.argument_size_in_bytes) / 1e6,
        "peak_running_mb": peak - compiled,
        "peak_with_compiling_mb": max(peak, compiling_peak) - idle,
    }


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--pytorch3d-python", type=Path, help="without it, the first rows are left out")
    options = parser.parse_args()
    shapes = Shapes(options.meshes, options.smoke)
    rows: list[Row] = []
    if options.pytorch3d_python:
        rows += against_pytorch3d(options.pytorch3d_python, shapes, options.rounds)
    for work, kernels in PEERS:
        cases = list(work.cases(shapes))
        footprint = memory(work, cases[-1])  # it depends on the sizes alone
        print(work.name, {name: round(size) for name, size in footprint.items()})
        for case in cases:
            peers = {name: functools.partial(kernel, case.a, case.b) for name, kernel in kernels.items()}
            rows.append(measure(work, case, peers, options.rounds) | footprint)
    if not options.smoke:
        print(write_results("kernels", rows, options.results))


if __name__ == "__main__":
    main()
