"""From each shape's scores to a study's table: means, intervals and paired changes."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from sketchzoo.experiments.studies.trials import Rows
from sketchzoo.geometry.seeds import random_stream

_RESAMPLES = 2000
_LOWER_IS_BETTER = ("chamfer", "emd", "silhouette")


@dataclasses.dataclass(frozen=True)
class Measurement:
    model: str
    trained_on: str
    tested_on: str
    metrics: tuple[str, ...]
    by_seed: Sequence[Rows]
    constant: Rows | None = None  # what a shape that ignores the sketch scores
    against: "Measurement | None" = None  # on the same shapes

    def values(self, metric: str) -> np.ndarray:
        """[seeds, shapes]"""
        return np.array([_column(rows, metric) for rows in self.by_seed])


def table_rows(measurement: Measurement) -> list[dict[str, Any]]:
    """One for each metric. Intervals are 95%, from a bootstrap over shapes and seeds."""
    rows = []
    for metric in measurement.metrics:
        values = measurement.values(metric)
        if not values.size:
            continue
        low, high = _interval(values)
        row: dict[str, Any] = {
            name: getattr(measurement, name) for name in ("model", "trained_on", "tested_on")
        }
        row |= {"metric": metric, "seeds": len(values), "shapes": values.shape[1]}
        row["failures"] = sum(bool(shape["failure"]) for seed in measurement.by_seed for shape in seed)
        row |= {"mean": values.mean(), "low": low, "high": high}
        row["seed_deviation"] = values.mean(axis=1).std(ddof=1) if len(values) > 1 else ""
        row |= dict.fromkeys(("constant", "against", "change", "change_low", "change_high", "finding"), "")
        if against := measurement.against:
            low, high = _interval(values, others := against.values(metric))
            row |= {"against": against.trained_on, "change": values.mean() - others.mean()}
            row |= {"change_low": low, "change_high": high}
            row["finding"] = "higher" if low > 0 else "lower" if high < 0 else "no clear change"
        if measurement.constant:
            constant = np.array([_column(measurement.constant, metric)])
            low, high = _interval(values, constant)
            row["constant"] = constant.mean()
            if high >= 0 if metric.startswith(_LOWER_IS_BETTER) else low <= 0:
                row["finding"] = "inconclusive"
        rows.append(row)
    return rows


def _column(rows: Rows, metric: str) -> list[float]:
    return [row["scores"][metric] for row in rows if row["scores"][metric] is not None]


def _interval(values: np.ndarray, others: np.ndarray | None = None) -> tuple[float, float]:
    """Of the mean of [seeds, shapes], less that of the others on the same shapes."""
    rng = random_stream("bootstrap")

    def shares(count: int) -> np.ndarray:
        return rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES) / count

    shapes = shares(values.shape[1])
    means = (shares(len(values)) @ values * shapes).sum(axis=1)
    if others is not None:
        means -= (shares(len(others)) @ others * shapes).sum(axis=1)
    low, high = np.percentile(means, (2.5, 97.5))
    return float(low), float(high)
