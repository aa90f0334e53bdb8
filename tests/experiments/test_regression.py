"""The regression loss in the loop. `test_hosts.py` runs it on several devices."""

import jax
import numpy as np
import pytest
from scipy.spatial.distance import cdist
from tiny import slow_except, tiny_config

from sketchzoo import experiments, zoo
from sketchzoo.datasets.distances import most_central
from sketchzoo.experiments import devices
from sketchzoo.experiments.feeds import open_feed
from sketchzoo.experiments.step import plan_phases
from sketchzoo.geometry import InputError

SETTINGS = {"regression__weight": 1e6, "regression__points": 64}


def chamfer(a, b):
    squares = cdist(a, b, "sqeuclidean")
    return squares.min(0).mean() + squares.min(1).mean()


def test_sigma_follows_each_shapes_largest_distance(chairs):
    config = tiny_config("r2n2", chairs, data__sketches__mirror=False, **SETTINGS)
    batch = next(open_feed(config, zoo.create("r2n2", config.model.to_dict())).batches(0, 8, range(8)))
    clouds = [chairs.cloud(shape, 64) for shape in chairs.shapes("train")]
    largest = [max(chamfer(cloud, other) for other in clouds) for cloud in batch["cloud"]]
    np.testing.assert_allclose(batch["sigma"], 0.997 / 3 * np.array(largest), rtol=1e-4)

    totals = [sum(chamfer(cloud, other) for other in clouds) for cloud in clouds]
    assert most_central([(chairs, s) for s in chairs.shapes("train")], 64)[1].position == np.argmin(totals)


@pytest.mark.parametrize("architecture", slow_except("psgn", among=["psgn", "r2n2", "pixel2mesh", "tmnet"]))
@pytest.mark.usefixtures("unoptimized")
def test_training_lowers_it(chairs, architecture):
    config = tiny_config(architecture, chairs, steps=60, optimizer__learning_rate=0.01, **SETTINGS)
    model, rows = zoo.create(architecture, config.model.to_dict()), devices.local_rows(8, 1)
    batch = next(open_feed(config, model).batches(0, 8, range(8)))
    batch = devices.distribute(batch | {"row": rows.ravel()}, rows)
    phase = plan_phases(model, config)[0]
    state = devices.replicate(
        jax.jit(lambda key: phase.fresh_state(zoo.initialize(model, key)))(jax.random.key(0))
    )
    step, values = devices.parallel(phase.train_step), []
    for _ in range(30):
        state, metrics = step(state, batch)
        values.append(float(metrics["main/regression"][0]))
    assert values[-1] < values[0] / 2


def test_occnet_and_too_small_a_subset_are_refused(tmp_path, chairs):
    with pytest.raises(InputError, match="occnet does not take this loss"):
        experiments.train(tiny_config("occnet", chairs, **SETTINGS), tmp_path)
    with pytest.raises(InputError, match="at least 3"):
        experiments.train(tiny_config("psgn", chairs, regression__subset=2, **SETTINGS), tmp_path)
