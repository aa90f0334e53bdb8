"""Our side of each kernel benchmark, and the timing and checking of one row against its peers."""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import jax
import numpy as np
from kernels_cases import FEW, MANY, Case, Shapes
from timing import time_side_by_side, wall_seconds

from sketchzoo import losses, metrics

Answer = tuple[Any, ...]
Kernel = Callable[[Any, Any], Answer]  # two clouds -> numbers to compare
Row = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Work:
    name: str
    ours: Kernel
    cases: Callable[[Shapes], Iterator[Case]]
    tolerances: tuple[float, ...]  # for each number in the answer, relative, in the 2-norm


@jax.jit
def chamfer_with_gradient(a: jax.Array, b: jax.Array) -> Answer:
    return jax.value_and_grad(lambda a: losses.chamfer(a, b).mean())(a)


@jax.jit
def chamfer_and_fscore(a: jax.Array, b: jax.Array) -> Answer:
    scores = metrics.surface_scores(a, b)
    return scores.chamfer, scores.fscore


@jax.jit
def certified_emd(a: jax.Array, b: jax.Array) -> Answer:
    matching = metrics.match(a, b)
    return matching.distance, matching.lower_bound


# Gradients and F-scores get more room: one tie, or one point on the threshold, moves them by a whole term.
TRAINING = Work("Chamfer with gradient", chamfer_with_gradient, lambda s: s.batches(FEW), (1e-5, 1e-2))
SPARSE = Work("Chamfer and F-score", chamfer_and_fscore, lambda s: s.pairs(FEW, MANY), (1e-5, 1e-3))
DENSE = dataclasses.replace(SPARSE, cases=lambda s: s.pairs(MANY, MANY))
EMD = Work("EMD", certified_emd, lambda s: s.pairs(FEW, FEW), (1e-3, 1e-3))


def measure(
    work: Work,
    case: Case,
    peers: Mapping[str, Callable[[], Answer]],
    rounds: int,
    clock: Callable[[Callable[[], Any]], float] = wall_seconds,
    answer_of: Callable[[Answer], Answer] = lambda answer: answer,
) -> Row:
    """Times ours beside the peers and stops if an answer differs. The speed-up is over the fastest peer."""
    ours = functools.partial(work.ours, *jax.device_put((case.a, case.b)))
    timings = time_side_by_side({"ours": lambda: jax.block_until_ready(ours()), **peers}, rounds, clock)
    mine = timings.pop("ours")
    errors = []
    for peer, timing in timings.items():
        for value, truth, tolerance in zip(
            mine.answer, answer_of(timing.answer), work.tolerances, strict=True
        ):
            errors.append(float(np.linalg.norm(np.asarray(value) - truth) / (np.linalg.norm(truth) or 1)))
            if not errors[-1] <= tolerance:
                raise SystemExit(f"{work.name}, {case.labels}: {errors[-1]:.2g} away from {peer}")
    fastest = min(timings, key=lambda peer: timings[peer].seconds)
    row = {
        "work": work.name,
        **case.labels,
        "ours_ms": 1000 * mine.seconds,
        "peer": fastest,
        "peer_ms": 1000 * timings[fastest].seconds,
        "speedup": timings[fastest].seconds / mine.seconds,
        "largest_error": max(errors),
    }
    print(
        *(f"{cell:.3g}" if isinstance(cell, float) else cell for cell in row.values()), sep=" | ", flush=True
    )
    return row
