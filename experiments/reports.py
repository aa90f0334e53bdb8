"""An evaluation's result: a row for each shape, and a summary with its uncertainty."""

import csv
import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from etils import epath
from PIL import Image

from sketchzoo.experiments.protocols import Convention
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.geometry.storage import atomic, write_json

_RESAMPLES = 2000
_MOST_FAILURES_NAMED = 10


@dataclasses.dataclass(frozen=True)
class Report:
    protocol: Convention
    about: dict[str, Any]  # what was scored, and on what
    rows: list[dict[str, Any]]  # id, category, failure, scores and perfect

    @functools.cached_property
    def summary(self) -> dict[str, Any]:
        """Means over all shapes, failures included, with 95% bootstrap intervals."""
        summary = {
            "protocol": self.protocol.name,
            "convention": self.protocol.description,
            **self.about,
            **_summarize(self.rows),
        }
        if len(categories := sorted({row["category"] for row in self.rows})) > 1:
            summary["categories"] = {
                name: _summarize([row for row in self.rows if row["category"] == name]) for name in categories
            }
        return summary

    def __str__(self) -> str:
        lines = [
            f"Protocol {self.protocol.name}: {self.protocol.description}",
            f"{len(self.rows)} shapes, {self.summary['failures']} failed"
            + (f"; given {self.about['oracle']} by an oracle" if "oracle" in self.about else ""),
            f"{'':22}{'mean':>9}{'95% interval':>21}{'perfect':>9}",
        ]
        for name, values in self.summary["metrics"].items():
            interval = "{:.4g} to {:.4g}".format(*values["interval"]) if values["interval"] else "-"
            perfect = "-" if values["perfect"] is None else f"{values['perfect']:.4g}"
            partial = f"  (applies to {values['shapes']} shapes)" if values["shapes"] < len(self.rows) else ""
            lines.append(f"{name:22}{values['mean']:9.4g}{interval:>21}{perfect:>9}{partial}")
        failed = [row for row in self.rows if row["failure"]]
        return "\n".join(
            lines + [f"Failed: {row['id']}: {row['failure']}" for row in failed[:_MOST_FAILURES_NAMED]]
        )

    def write(self, folder: epath.Path, gallery: Image.Image) -> None:
        with atomic(folder / "shapes.csv") as path, path.open("w") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["id", "category", "protocol", "failure", *self.rows[0]["scores"]])
            for row in self.rows:
                labels = (row["id"], row["category"], self.protocol.name, row["failure"])
                numbers = ("" if value is None else f"{value:.6g}" for value in row["scores"].values())
                writer.writerow([*map(as_text, labels), *numbers])
        with atomic(folder / "gallery.png") as path, path.open("wb") as file:
            gallery.save(file, "PNG")
        write_json(folder / "summary.json", self.summary)


def write_table(path: Path, rows: Sequence[dict[str, Any]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(
            {k: f"{v:.4g}" if isinstance(v, float) else v for k, v in row.items()} for row in rows
        )


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _summarize(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    metrics = {}
    for name in rows[0]["scores"]:
        # A metric that applies to no real prediction is not brought to life by the failures' zeros.
        succeeded = [row for row in rows if not row["failure"]]
        if succeeded and all(row["scores"][name] is None for row in succeeded):
            continue
        values = np.array([row["scores"][name] for row in rows if row["scores"][name] is not None])
        rng = random_stream("bootstrap")
        means = [rng.choice(values, len(values)).mean() for _ in range(_RESAMPLES)]
        perfect = [row["perfect"][name] for row in rows if row["perfect"].get(name) is not None]
        metrics[name] = {
            "mean": float(values.mean()),
            "interval": np.percentile(means, (2.5, 97.5)).tolist() if len(values) > 1 else None,
            "perfect": float(np.mean(perfect)) if perfect else None,
            "shapes": len(values),
        }
    return {"shapes": len(rows), "failures": sum(bool(row["failure"]) for row in rows), "metrics": metrics}
