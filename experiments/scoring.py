"""Scores every case exactly once, on all hosts. A failed prediction is scored and shown, never dropped."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import joblib
import numpy as np
import tqdm
import trimesh
from etils import epath
from PIL import Image

from sketchzoo.experiments import devices
from sketchzoo.experiments.protocols import Protocol
from sketchzoo.experiments.reports import Report
from sketchzoo.geometry.errors import InputError
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.geometry.shading import shade
from sketchzoo.geometry.storage import PathLike
from sketchzoo.sketches.sheets import contact_sheet
from sketchzoo.zoo.contract import Shape

_GALLERY_CASES, _GALLERY_FAILURES = 24, 6
_BLANK = np.full((1, 1), 255, np.uint8)


@dataclasses.dataclass(frozen=True)
class Case:
    """Its parts load on demand, so that memory does not grow with the number of cases."""

    id: str
    category: str
    reference: Callable[[], Any]  # a shape, or a photo
    sketch: Callable[[], np.ndarray] | None = None
    mask: Callable[[], np.ndarray] | None = None  # the true one, over the sketch


Predictor = Callable[[Sequence[Case]], Iterable[Shape | str]]
"""For each case in turn, its predicted shape, or the reason why there is none."""


def defect(shape: Shape | str) -> str:
    """Why a shape cannot be scored, or "" if it can."""
    if isinstance(shape, str):
        return shape
    if not len(shape.vertices):
        return "empty"
    if not np.isfinite(shape.vertices).all():
        return "not finite"
    has_size = shape.area > 0 if isinstance(shape, trimesh.Trimesh) else np.ptp(shape.vertices, axis=0).any()
    return "" if has_size else "no extent"


def score_cases(
    cases: Sequence[Case],
    predict: Predictor,
    protocol: Protocol,
    about: dict[str, Any],
    output: PathLike | None,
    with_perfect: bool = True,
) -> Report:
    def own_rows() -> list[dict]:
        share = devices.own_share(list(cases))
        pool = joblib.Parallel(
            min(joblib.cpu_count(), 8), prefer="threads", return_as="generator", batch_size=1
        )
        pairs = zip(share, predict(share), strict=True)
        rows = pool(joblib.delayed(_row)(*pair, protocol, with_perfect) for pair in pairs)
        return list(
            tqdm.tqdm(rows, total=len(share), unit="shape", disable=None if devices.is_leader() else True)
        )

    if output is not None:
        devices.on_leader(lambda: epath.Path(output).mkdir(parents=True, exist_ok=True))
    rows = sorted((row for part in devices.together(own_rows) for row in part), key=lambda row: row["id"])
    report = Report(protocol, about, rows)
    if output is not None and devices.is_leader():
        report.write(epath.Path(output), _gallery(cases, predict, rows))
    return report


def _row(case: Case, prediction: Shape | str, protocol: Protocol, with_perfect: bool) -> dict:
    reference = case.reference()
    score, failure = protocol.scorer(reference, case.id), defect(prediction)
    if not (failure or isinstance(prediction, str)):
        scores = score(prediction)
        if not all(value is None or np.isfinite(value) for value in scores.values()):
            failure = "not finite"
    perfect = score(reference) if protocol.has_perfect_score and with_perfect else {}
    if failure:
        # Distances are those of one point at the centre, and every measure of overlap is zero.
        centre = reference.bounds.mean(axis=0) if protocol.has_perfect_score else np.zeros(3)
        scores = score(trimesh.PointCloud(np.tile(centre, (2048, 1))))
        scores |= {name: 0.0 for name in scores if not name.startswith(("chamfer", "emd", "silhouette"))}
    return {
        "id": case.id,
        "category": case.category,
        "failure": failure,
        "scores": scores,
        "perfect": perfect,
    }


def gallery_order(case_id: str) -> float:
    """A sort key that shuffles cases, the same way for every model."""
    return random_stream("gallery", case_id).random()


def sketch_picture(case: Case) -> np.ndarray:
    try:
        return case.sketch() if case.sketch else _BLANK
    except InputError:
        return _BLANK


def picture_of(subject: Shape | str | np.ndarray) -> np.ndarray:
    """A prediction or a reference, which may be a photo already. A failure is blank."""
    if isinstance(subject, np.ndarray):
        return subject
    return _BLANK if isinstance(subject, str) or defect(subject) else shade(subject, size=160)


def _gallery(cases: Sequence[Case], predict: Predictor, rows: Sequence[dict]) -> Image.Image:
    """Some failures, then cases drawn at random: sketch, prediction and truth for each."""
    by_id = {case.id: case for case in cases}
    shuffled = sorted(rows, key=lambda row: gallery_order(row["id"]))
    failed = [row for row in shuffled if row["failure"]][:_GALLERY_FAILURES]
    shown = [*failed, *(row for row in shuffled if row not in failed)][:_GALLERY_CASES]
    pictures, captions = [], []
    for row, prediction in zip(shown, predict([by_id[row["id"]] for row in shown]), strict=True):
        case = by_id[row["id"]]
        if case.sketch:
            pictures.append(sketch_picture(case))
            captions.append("sketch")
        metric, value = next(iter(row["scores"].items()))
        pictures += [picture_of(prediction), picture_of(case.reference())]
        captions += [
            f"FAILED: {row['failure']}" if row["failure"] else f"{metric} {value:.2f}",
            case.id[-26:],
        ]
    return contact_sheet(pictures, len(pictures) // len(shown) * min(3, len(shown)), captions)
