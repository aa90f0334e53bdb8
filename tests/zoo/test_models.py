"""Over the registry, so that every architecture is held to the same contract."""

import functools
import math

import flax.linen as nn
import jax
import numpy as np
import pytest
from tiny import BUILT_IN, SHAPE_MODELS, export_helpers, slow_except, tiny_config

from sketchzoo import datasets, experiments, geometry, metrics, zoo
from sketchzoo.datasets.examples import SketchMix, make_example
from sketchzoo.experiments import devices
from sketchzoo.experiments.feeds import open_feed
from sketchzoo.experiments.step import plan_phases
from sketchzoo.zoo.layers import max_pool


@pytest.mark.parametrize(
    ("architecture", "settings", "published"),
    [("psgn", {"points": 1024}, 13_540_672), ("occnet", {}, 13_414_465)],
)
def test_the_paper_size_has_the_originals_parameter_count(architecture, settings, published):
    model = zoo.create(
        architecture, experiments.load_config(f"{architecture}:paper").model.to_dict() | settings
    )
    variables = jax.eval_shape(functools.partial(zoo.initialize, model), jax.random.key(0))
    assert sum(x.size for x in jax.tree.leaves(variables["params"])) == published


@pytest.mark.parametrize("architecture", slow_except("psgn", "occnet", among=BUILT_IN))
def test_the_paper_step_lowers_for_tpu_and_cuda_in_mixed_precision(architecture):
    config = experiments.load_config(f"{architecture}:paper", {"dtype": "bfloat16"})
    for phase in plan_phases(zoo.create(architecture, config.model.to_dict()), config):
        step = jax.jit(devices.parallel(phase.train_step))
        exported = jax.export.export(step, platforms=["tpu", "cuda"])(*phase.argument_shapes())
        program = exported.mlir_module()
        assert "xbf16>" in program and "all_reduce" in program and "callback" not in program
        assert {str(result.dtype) for result in exported.out_avals} == {"float32", "int32"}


@pytest.mark.slow
@pytest.mark.parametrize("architecture", BUILT_IN)
def test_the_paper_size_takes_a_real_step_in_every_stage(chairs, architecture):
    overrides = {"batch_size": 2, "dtype": "bfloat16", "data.path": str(chairs.folder)}
    config = experiments.load_config(f"{architecture}:paper", overrides)
    model, rows = zoo.create(architecture, config.model.to_dict()), devices.local_rows(2, 1)
    examples = open_feed(config, model.needs()).validation_examples([0, 5])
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


@pytest.mark.parametrize("architecture", slow_except("psgn", "occnet", among=SHAPE_MODELS))
def test_a_model_learns_to_tell_shapes_apart_and_survives_export(tmp_path, chairs, architecture):
    config = tiny_config(
        architecture,
        steps=400,
        log_every=400,
        save_every=400,
        optimizer__learning_rate=0.01,
        optimizer__weight_decay=0.0,
    )
    needs, shapes = zoo.create(architecture, config.model.to_dict()).needs(), chairs.shapes("train")
    rng = np.random.default_rng(0)
    examples = [make_example(chairs, shape, 6, needs, SketchMix(), rng) for shape in shapes * 32]
    feed = datasets.ArrayFeed(
        {field: np.stack([example[field] for example in examples]) for field in examples[0]}
    )
    experiments.train(config, tmp_path / "run", feed)
    export_helpers(architecture, tmp_path, feed=feed, steps=200, log_every=200, save_every=200)
    experiments.export(tmp_path / "run", tmp_path / "model", half=True)

    def points(shape):
        return geometry.sample_surface(shape, 2048, rng)[0] if hasattr(shape, "faces") else shape.vertices

    drawings = [chairs.read("stylized", shape, 6, ("sketch",))["sketch"] for shape in shapes]
    predicted = np.stack([points(shape) for shape in zoo.load(tmp_path / "model").reconstruct_many(drawings)])
    truths = [points(chairs.mesh(shape)) for shape in shapes]
    chamfer = np.array([[metrics.chamfer(p, truth) for truth in truths] for p in predicted])
    assert (chamfer.argmin(axis=1) == np.arange(len(shapes))).all() and chamfer.diagonal().mean() < 0.006


def test_max_pool_is_flaxs_in_value_and_gradient():
    x = jax.random.normal(jax.random.key(0), (2, 6, 10, 3))
    reference = functools.partial(nn.max_pool, window_shape=(3, 3), strides=(2, 2), padding=[(1, 1)] * 2)
    np.testing.assert_array_equal(max_pool(x), reference(x))
    ours, theirs = (jax.grad(lambda x, pool=pool: (pool(x) ** 2).sum())(x) for pool in (max_pool, reference))
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)
