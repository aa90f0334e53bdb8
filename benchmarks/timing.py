"""Side-by-side timing, and the CSV files in `results/` that record it."""

import csv
import dataclasses
import os
import platform
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).parent / "results"


@dataclasses.dataclass(frozen=True)
class Timing:
    seconds: float  # the median over the rounds
    answer: Any  # what the contender returned, for the caller to check


def wall_seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_side_by_side(
    contenders: Mapping[str, Callable[[], Any]],
    rounds: int = 5,
    clock: Callable[[Callable[[], Any]], float] = wall_seconds,
) -> dict[str, Timing]:
    """Runs each contender once untimed, then in turns, so that a noisy moment slows them all alike.

    A contender must finish its work before it returns: wrap JAX calls in `jax.block_until_ready`.
    """
    answers = {name: work() for name, work in contenders.items()}
    laps = [{name: clock(work) for name, work in contenders.items()} for _ in range(rounds)]
    return {name: Timing(statistics.median(lap[name] for lap in laps), answers[name]) for name in contenders}


def describe_machine() -> str:
    """The processor's name and the number of cores."""
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{names[0] if names else platform.machine()}, {os.cpu_count()} cores"


def write_results(name: str, rows: Sequence[Mapping[str, Any]], folder: Path = RESULTS) -> Path:
    """Writes `folder/name.csv`, with four significant digits and the machine in every row."""
    machine = describe_machine()
    columns = list(dict.fromkeys([*(column for row in rows for column in row), "machine"]))
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.csv"
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, lineterminator="\n")
        writer.writeheader()
        for row in rows:
            cells = {key: f"{cell:.4g}" if isinstance(cell, float) else cell for key, cell in row.items()}
            writer.writerow({"machine": machine, **cells})
    return path
