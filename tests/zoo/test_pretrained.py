"""The shipped checkpoints, on chairs that none of them has seen."""

import json
from pathlib import Path

import numpy as np
import pytest
from tiny import BUILT_IN, SHAPE_MODELS

from sketchzoo import metrics, zoo
from sketchzoo.experiments.protocols import sample
from sketchzoo.zoo.cards import locate


def test_every_baseline_ships_within_its_budget_with_its_scores_and_no_local_path():
    chairs = {f"{name}.chairs" for name in BUILT_IN if name != "descriptor"}
    assert set(zoo.list_pretrained()) == chairs | {"occnet.chairs_masked", "descriptor.mixed"}
    for name in zoo.list_pretrained():
        card = zoo.Card.read(locate(name))
        is_helper = card.architecture not in SHAPE_MODELS
        size = sum(path.stat().st_size for path in Path(locate(name)).rglob("*") if path.is_file())
        assert size < (1.5e6 if is_helper else 3e6) and (card.scores or is_helper)
        assert '"/' not in json.dumps(card.config) and "=/" not in card.command


@pytest.mark.parametrize("name", [*(f"{name}.chairs" for name in SHAPE_MODELS), "occnet.chairs_masked"])
def test_a_shipped_model_follows_the_sketch(chairs, name):
    model, shapes = zoo.load(name), chairs.shapes("test")
    drawings = [chairs.read("stylized", shape, 6, ("sketch",))["sketch"] for shape in shapes]
    predicted = np.stack([sample(shape, 2048)[0] for shape in model.reconstruct_many(drawings)])
    truths = np.stack([sample(chairs.mesh(shape), 2048)[0] for shape in shapes])
    own, others = (1000 * metrics.chamfer(predicted, np.roll(truths, n, axis=0)).mean() for n in (0, 1))
    assert own < 8 and own < others / 2
