"""One real step of a paper-size model in each stage. It is a program, so that its gigabytes go back.

python tests/support/paper_step.py ARCHITECTURE DATASET
"""

import functools
import math
import sys

import jax
import numpy as np

from sketchzoo import experiments, zoo
from sketchzoo.experiments import devices
from sketchzoo.experiments.feeds import open_feed
from sketchzoo.experiments.step import plan_phases


def check_steps(architecture, dataset):
    overrides = {"batch_size": 2, "dtype": "bfloat16", "data.path": dataset}
    config = experiments.load_config(f"{architecture}:paper", overrides)
    model, rows = zoo.create(architecture, config.model.to_dict()), devices.local_rows(2, 1)
    examples = open_feed(config, model).validation_examples([0, 5])
    batch = devices.distribute(examples | {"row": rows.ravel()}, rows)
    rng = np.random.default_rng(0)

    def weights(shape):
        """Quicker than compiling the initializers, and with no zeros that would block a first gradient."""
        values = rng.random(shape.shape, np.float32)
        return (values - 0.5) / math.sqrt(math.prod(shape.shape[:-1])) if shape.ndim > 1 else values

    variables = jax.tree.map(
        weights, jax.eval_shape(functools.partial(zoo.initialize, model), jax.random.key(0))
    )
    for phase in plan_phases(model, config):
        state = devices.replicate(jax.jit(phase.fresh_state)(variables))
        state, logged = devices.parallel(phase.train_step, donate=True)(state, batch)
        assert all(np.isfinite(value).all() for value in logged.values())
        for name in phase.stage.groups[0].modules or variables["params"]:
            after = jax.tree.leaves(devices.first_replica(state["variables"]["params"][name]))
            pairs = zip(jax.tree.leaves(variables["params"][name]), after, strict=True)
            assert all(np.isfinite(x).all() and x.dtype == np.float32 for x in after)
            assert np.mean([(old != new).any() for old, new in pairs]) > 0.8, name


if __name__ == "__main__":
    jax.config.update("jax_disable_most_optimizations", True)  # compiling takes longer than the step
    check_steps(*sys.argv[1:])
