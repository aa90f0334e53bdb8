"""Scores for a mask network (the paper's table 1), on the drawing's own page."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from etils import epath
from scipy import ndimage

from sketchzoo.experiments import devices
from sketchzoo.experiments.protocols import Convention, Scores
from sketchzoo.experiments.reports import Report
from sketchzoo.experiments.scoring import Case, gallery_order
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.geometry.storage import PathLike
from sketchzoo.sketches.sheets import contact_sheet, tinted
from sketchzoo.zoo.labels import seeded_labels
from sketchzoo.zoo.reconstructor import Reconstructor

_GAP_DEPTH = 3  # pixels, at its middle; less is only a thick outline
_GALLERY_CASES = 16


def overlap(truth: np.ndarray, mask: np.ndarray) -> Scores:
    both = (mask & truth).sum()
    wholes = {"iou": mask | truth, "precision": mask, "recall": truth}
    return {name: float(both / max(whole.sum(), 1)) for name, whole in wholes.items()}


MASK = Convention(
    "mask",
    "means over the sketches, at their own 256×256; `labelled` is with the paper's random labels; "
    "`gap_opened` is the share of the largest wrongly filled gap that one outside label clears",
)


def random_points(case: Case) -> dict[str, list[tuple[float, float]]]:
    """The paper's random labels, as a user's `inside` and `outside` points. They come from the true mask."""
    assert case.mask
    seed = random_stream("labels", case.id).integers(2**32, size=1, dtype=np.uint32)
    labels = np.asarray(seeded_labels(seed, case.mask()[None, None] > 0))[0, 0]
    return {
        kind: [(x + 0.5, y + 0.5) for y, x in np.argwhere(labels == label)]
        for kind, label in (("inside", 1), ("outside", -1))
    }


def score_masks(
    network: Reconstructor, cases: Sequence[Case], about: dict[str, Any], output: PathLike | None
) -> Report:
    rows, pictures, captions = [], [], []
    shown = {case.id for case in sorted(cases, key=lambda case: gallery_order(case.id))[:_GALLERY_CASES]}
    for case in cases:
        assert case.sketch and case.mask
        sketch, truth = case.sketch(), case.mask() > 0
        plain, labelled = network.foreground(sketch), network.foreground(sketch, **random_points(case))
        scores = overlap(truth, plain) | {f"labelled_{k}": v for k, v in overlap(truth, labelled).items()}
        gap, centre = _largest_gap(plain & ~truth)
        clicked = network.foreground(sketch, outside=[centre]) if gap.any() else plain
        scores["gap_opened"] = float(1 - clicked[gap].mean()) if gap.any() else None
        rows.append(
            {"id": case.id, "category": case.category, "failure": "", "scores": scores, "perfect": {}}
        )
        if case.id in shown:
            pictures += [tinted(sketch, mask) for mask in (plain, labelled, clicked, truth)]
            captions += ["no labels", "random labels", "one label in a gap", case.id[-26:]]
    report = Report(MASK, about, rows)
    if output is not None and devices.is_leader():
        report.write(epath.Path(output), contact_sheet(pictures, 8, captions))
    return report


def _largest_gap(filled: np.ndarray) -> tuple[np.ndarray, tuple[float, float]]:
    """bool [h, w] of wrong foreground -> its thickest patch, and that patch's middle as (x, y)."""
    depth = ndimage.distance_transform_edt(filled)
    y, x = np.unravel_index(depth.argmax(), depth.shape)
    cores = ndimage.label(depth >= _GAP_DEPTH)[0]
    core = (cores == cores[y, x]) & (cores > 0)
    return ndimage.binary_dilation(core, iterations=_GAP_DEPTH - 1), (float(x) + 0.5, float(y) + 0.5)
