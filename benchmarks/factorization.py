"""Our factorization against TensorLy's masked CP, to the same error on cells that neither has seen.

python benchmarks/factorization.py
"""

import functools
import time

import jax
import numpy as np
import optax
import tensorly
from tensorly.decomposition import parafac
from timing import time_side_by_side, wall_seconds, write_results

from sketchzoo import retrieval

SHAPE, RANK, OBSERVED, NOISE = (200, 100, 200), 10, 80_000, 0.1
PEER_SECONDS = 20
OPTIMIZERS = {"default (Adam)": {}, "L-BFGS": {"optimizer": optax.lbfgs()}}


def planted(shape: tuple[int, int, int], count: int) -> list[retrieval.Cells]:
    """Observed and unseen cells of a non-negative tensor. The noise is a share of its deviation."""
    rng = np.random.default_rng(0)
    factors = retrieval.Factors(*(rng.random((side, RANK), np.float32) for side in shape))
    indices = np.stack(np.unravel_index(rng.choice(np.prod(shape), count + 10_000, replace=False), shape), 1)
    values = factors.predict(indices)
    values = (values + NOISE * values.std() * rng.normal(size=len(values))).astype(np.float32)
    return [retrieval.Cells(indices[part], values[part]) for part in (slice(count), slice(count, None))]


def error(factors: retrieval.Factors, cells: retrieval.Cells) -> float:
    return float(np.sqrt(np.mean((factors.predict(cells.indices) - cells.values) ** 2)))


def peer_progress(observed: retrieval.Cells, unseen: retrieval.Cells) -> np.ndarray:
    """[iterations, 2]: seconds and error. Missing cells start at the mean, and scoring is not timed."""
    tensor, mask = np.full(SHAPE, observed.values.mean()), np.zeros(SHAPE, np.float32)
    tensor[*observed.indices.T], mask[*observed.indices.T] = observed.values, 1
    progress, resumed = [(0.0, np.inf)], time.perf_counter()

    def note(cp: tensorly.cp_tensor.CPTensor, _: float) -> bool:
        nonlocal resumed
        seconds, (weights, (users, styles, models)) = progress[-1][0] + time.perf_counter() - resumed, cp
        progress.append((seconds, error(retrieval.Factors(users * weights, styles, models), unseen)))
        resumed = time.perf_counter()
        return seconds > PEER_SECONDS

    # Its default start, an SVD, takes many seconds and is no better.
    parafac(
        tensor, RANK, 10**6, "random", tol=1e-12, random_state=0, mask=mask, linesearch=True, callback=note
    )
    return np.array(progress)


def fit(
    shape: tuple[int, int, int], cells: retrieval.Cells, steps: int, **options: object
) -> retrieval.Factors:
    return jax.device_get(retrieval.factorize(shape, cells, rank=RANK, steps=steps, **options).factors)


def main() -> None:
    observed, unseen = planted(SHAPE, OBSERVED)
    progress, rows = peer_progress(observed, unseen), []
    target = 1.02 * max(progress[:, 1].min(), NOISE * unseen.values.std())
    theirs = progress[progress[:, 1] <= target][0, 0]
    for name, options in OPTIMIZERS.items():
        ours = functools.partial(fit, SHAPE, observed, **options)
        compiling = wall_seconds(functools.partial(ours, 0))
        steps = next(n for n in range(20, 2001, 20) if error(ours(n), unseen) <= target)
        seconds = time_side_by_side({"ours": functools.partial(ours, steps)}, 3)["ours"].seconds
        row = {"work": f"{name} against TensorLy", "shape": SHAPE, "cells": OBSERVED, "steps": steps}
        row |= {"ours_s": seconds, "error": float(target), "tensorly_s": theirs, "ratio": theirs / seconds}
        rows.append(row | {"ratio_with_compiling": theirs / (seconds + compiling)})
    for shape, count in ((SHAPE, OBSERVED), (SHAPE, 10 * OBSERVED), ((2000, 1000, 2000), OBSERVED)):
        cells = planted(shape, count)[0]
        seconds = time_side_by_side({"ours": functools.partial(fit, shape, cells, 50)}, 2)["ours"].seconds
        memory = retrieval.factorize.lower(shape, cells, rank=RANK).compile().memory_analysis()
        row = {"work": "growth", "shape": shape, "cells": count, "steps": 50, "ours_s": seconds}
        rows.append(row | {"megabytes": (memory.temp_size_in_bytes + memory.argument_size_in_bytes) / 1e6})
    print(write_results("factorization", rows).read_text())


if __name__ == "__main__":
    main()
