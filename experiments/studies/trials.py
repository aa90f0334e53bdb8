"""Scores a run, or a constant shape, on one set of test sketches. Scores are kept in the workdir."""

import functools
import json
import logging
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from etils import epath

from sketchzoo.datasets.distances import most_central
from sketchzoo.experiments import devices
from sketchzoo.experiments.evaluation import check_unseen, dataset_cases, model_predictor
from sketchzoo.experiments.protocols import PROTOCOLS
from sketchzoo.experiments.scoring import Case, Predictor, score_cases, sketch_picture
from sketchzoo.experiments.silhouettes import SILHOUETTE, photo_cases
from sketchzoo.experiments.studies.lab import Lab, Run
from sketchzoo.geometry.storage import fingerprint, write_json
from sketchzoo.zoo.cards import Card, locate
from sketchzoo.zoo.checkpoint import load
from sketchzoo.zoo.contract import Shape

# Beside the datasets' own styles, these name sets of test sketches.
PHOTOS = "human (silhouette error)"
ALL_CATEGORIES = "stylized, all categories"
LABELLED = "stylized, random labels (oracle)"
TRUE_MASK = "stylized, true mask (oracle)"
_ORACLES = {LABELLED: "labels", TRUE_MASK: "mask"}

Rows = list[dict[str, Any]]
"""Those of a `Report`."""

_log = logging.getLogger(__name__)


def human_tests(lab: Lab) -> list[str]:
    is_drawn = any(shape.drawings for shape in lab.data.shapes("test", (lab.category,)))
    return ["human"] * is_drawn + [PHOTOS] * bool(lab.photos)


def cases_of(lab: Lab, test: str) -> list[Case]:
    if test == PHOTOS:
        assert lab.sketches and lab.photos
        return photo_cases(lab.sketches, lab.photos)
    if test == ALL_CATEGORIES:
        return [case for data in lab.all_data for case in dataset_cases(data.folder, "test")]
    return dataset_cases(lab.dataset, "test", test.partition(",")[0], categories=(lab.category,))


def model_rows(lab: Lab, run: Run, test: str) -> Rows:
    folder = lab.checkpoint(run)

    def predictor() -> Predictor:
        model = load(folder)
        for data in lab.all_data:
            check_unseen(model, data, data.shapes("test"))
        return model_predictor(model, oracle=_ORACLES.get(test, ""))

    return _rows(lab, str(run), Card.read(locate(folder)).checksum, test, predictor)


def constant_rows(lab: Lab, test: str) -> Rows:
    """Always the most central training shape of the category."""

    @functools.cache
    def central(category: str) -> Shape:
        data, shape = most_central([(d, s) for d in lab.all_data for s in d.shapes("train", (category,))])
        return data.mesh(shape)

    def predict(cases: Sequence[Case]) -> Iterator[Shape]:
        return (central(case.category or lab.category) for case in cases)

    same_shapes = test if test in (PHOTOS, ALL_CATEGORIES, "human") else "stylized"
    return _rows(
        lab,
        "constant",
        fingerprint([lab.category, *(data.fingerprint for data in lab.all_data)]),
        same_shapes,
        lambda: predict,
    )


def kept(lab: Lab, name: str, inputs: Any, compute: Callable[[], Any]) -> Any:
    """`compute()`, unless the workdir holds its result for these inputs."""
    path = epath.Path(lab.workdir) / "scores" / name / f"{fingerprint(inputs)}.json"
    if not devices.on_leader(path.exists):
        result = compute()
        devices.on_leader(lambda: write_json(path, result))
    return json.loads(path.read_text())


def _rows(lab: Lab, name: str, checksum: str, test: str, predictor: Callable[[], Predictor]) -> Rows:
    cases = cases_of(lab, test)

    def compute() -> Rows:
        _log.info("Scoring %s on %s", name, test)
        protocol = SILHOUETTE if test == PHOTOS else PROTOCOLS["paper"]
        return score_cases(cases, predictor(), protocol, {}, None, with_perfect=False).rows

    sources = [data.fingerprint for data in (lab.all_data if test == ALL_CATEGORIES else [lab.data])]
    if test == PHOTOS:
        sources += [str(zlib.crc32(sketch_picture(c).tobytes() + c.reference().tobytes())) for c in cases]
    return kept(lab, name, [checksum, test, sources, [case.id for case in cases]], compute)
