"""Chamfer and EMD as training losses: gradients, padding, and JAX's transformations."""

import doctest
import functools
import importlib

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from sketchzoo import losses


def exact_chamfer(a, b, power=2):
    distances = cdist(a, b) ** power
    return distances.min(0).mean() + distances.min(1).mean()


def exact_emd(a, b):
    distances = cdist(a, b)
    return distances[linear_sum_assignment(distances)].mean()


LOSSES = {
    "chamfer": (losses.chamfer, exact_chamfer),
    "unsquared": (
        functools.partial(losses.chamfer, squared=False),
        functools.partial(exact_chamfer, power=1),
    ),
    "emd": (functools.partial(losses.emd, tolerance=1e-6), exact_emd),
}
N = 131  # enough for the tree


def clouds(*shape):
    return np.random.default_rng(0).normal(size=(2, *shape, 3)).astype(np.float32)


@functools.cache
def with_gradients(name):
    return jax.jit(jax.value_and_grad(LOSSES[name][0], argnums=(0, 1)))


@pytest.mark.parametrize("name", LOSSES)
def test_value_and_gradients_of_padded_clouds_agree_with_finite_differences(name):
    pair, exact = clouds(N), LOSSES[name][1]
    masks = np.stack([np.arange(N) < 100, np.arange(N) >= N - 100])
    pair[~masks] = np.nan
    value, gradients = with_gradients(name)(*pair, *masks)

    def reference(pair):
        return exact(pair[0, masks[0]], pair[1, masks[1]])

    assert value == pytest.approx(reference(pair), rel=1e-5)
    assert not np.stack(gradients)[~masks].any()
    for direction in np.random.default_rng(1).normal(size=(3, *pair.shape)):
        slope = (reference(pair + 1e-7 * direction) - reference(pair - 1e-7 * direction)) / 2e-7
        assert (np.stack(gradients) * direction).sum() == pytest.approx(slope, abs=1e-5)


@pytest.mark.parametrize("name", LOSSES)
def test_degenerate_clouds_have_finite_gradients(name):
    (a, b), everything = clouds(N), np.ones(N, bool)
    for pair, mask in (((a, a), everything), ((0 * a, 0 * a), everything), ((a, b), ~everything)):
        value, gradients = with_gradients(name)(*pair, mask, mask)
        np.testing.assert_array_equal(value, 0 if mask.any() else np.nan)
        assert not np.stack(gradients).any()


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("where", [np.s_[0, 5, 1], np.s_[1, 0, 0], np.s_[:]])
def test_a_point_that_is_not_finite_gives_nan(name, bad, where):
    pair = clouds(N)
    pair[where] = bad
    assert np.isnan(with_gradients(name)(*pair, *np.ones((2, N), bool))[0])


def in_shard_map(loss):
    mesh = jax.sharding.Mesh(jax.devices()[:1], "batch")
    return jax.jit(jax.shard_map(loss, mesh=mesh, in_specs=jax.P("batch"), out_specs=jax.P("batch")))


TRANSFORMS = {
    "pmap of vmap": lambda loss: jax.pmap(jax.vmap(loss)),
    "shard_map": in_shard_map,
    "constant target": lambda loss: lambda a, b: jax.jit(lambda a: loss(a, b))(a),
}


@pytest.mark.parametrize("name", ["chamfer", pytest.param("emd", marks=pytest.mark.slow)])
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_transformations(name, transform):
    (a, b), (loss, exact) = clouds(1, 3, N), LOSSES[name]
    expected = [[exact(*pair) for pair in zip(a[0], b[0], strict=True)]]
    np.testing.assert_allclose(TRANSFORMS[transform](loss)(a, b), expected, rtol=1e-5)


@pytest.mark.parametrize("name", ["chamfer", "emd"])
def test_half_precision_clouds_broadcast_against_one_target(name):
    (a, b), (loss, exact) = clouds(2, 17), LOSSES[name]
    a = jnp.asarray(a, jnp.bfloat16)
    np.testing.assert_allclose(
        loss(a, b[0]), [exact(cloud, b[0]) for cloud in np.asarray(a, float)], rtol=1e-5
    )


@pytest.mark.parametrize("name", ["chamfer", "emd"])
def test_gradients_lower_for_accelerators(name):
    exported = jax.export.export(with_gradients(name), platforms=["cuda", "tpu"])(*clouds(2048))
    assert "xla_cpu" not in exported.mlir_module()


@pytest.mark.parametrize(
    "module",
    [
        "losses.chamfer_distance",
        "losses.earth_movers",
        "losses.neighbours",
        "metrics.surface",
        "metrics.volume",
    ],
)
@pytest.mark.slow
def test_docstring_examples(module):
    module = importlib.import_module(f"sketchzoo.{module}")
    runner = doctest.DocTestRunner()
    # The finder takes a jitted function for another module's, so each is handed to it.
    for name, function in vars(module).items():
        if getattr(function, "__module__", None) == module.__name__:
            runner.run(
                doctest.DocTestParser().get_doctest(function.__doc__ or "", dict(vars(module)), name, None, 0)
            )
    assert runner.tries and not runner.failures
