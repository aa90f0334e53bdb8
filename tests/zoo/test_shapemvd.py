import functools

import jax
import numpy as np
import pytest
from tiny import tiny_config

from sketchzoo import experiments, zoo
from sketchzoo.geometry import InputError
from sketchzoo.zoo.shapemvd.model import ShapeMVD
from sketchzoo.zoo.shapemvd.outputs import as_maps, map_errors
from sketchzoo.zoo.upsampling import upsampling_convolution


def variable_shapes(model):
    return jax.eval_shape(functools.partial(zoo.initialize, model), jax.random.key(0))


def parameter_counts(size):
    model = zoo.create("shapemvd", experiments.load_config(f"shapemvd:{size}").model.to_dict())
    params = variable_shapes(model)["params"]
    return {name: sum(x.size for x in jax.tree.leaves(part)) for name, part in params.items()}


def test_the_paper_size_has_the_originals_parameter_count():
    counts = parameter_counts("paper")
    assert round(counts["encoder"] / 1e6, 1) == 15.3 and round(counts["decoders"] / 12e6, 1) == 26.5
    assert round((counts["encoder"] + counts["decoders"]) / 1e6) == 333
    # The encoder again, with five more input channels, and a dense layer from 2,048 to 1.
    assert counts["discriminator"] == counts["encoder"] + 4 * 4 * 5 * 64 + 2049


def test_the_small_size_fits_a_shipped_checkpoint():
    assert sum(parameter_counts("small").values()) <= 1_450_000


def test_the_upsampling_convolution_is_the_plain_one_in_value_and_gradient():
    def plain(x, kernel):
        doubled = x.repeat(2, axis=1).repeat(2, axis=2)
        layout = ("NHWC", "HWIO", "NHWC")
        return jax.lax.conv_general_dilated(doubled, kernel, (1, 1), "SAME", dimension_numbers=layout)

    rng = np.random.default_rng(0)
    x, kernel, cotangent = (
        rng.normal(size=s).astype("f") for s in ((2, 3, 5, 7), (4, 4, 7, 6), (2, 6, 10, 6))
    )

    @functools.partial(jax.jit, static_argnums=0)
    def results(convolution):
        y, pull_back = jax.vjp(convolution, x, kernel)
        return y, *pull_back(cotangent)

    for ours, theirs in zip(results(upsampling_convolution), results(plain), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_the_errors_of_one_foreground_and_one_background_pixel():
    outputs = np.array([[0.3, 0.0, 0.6, 0.5, 0.6], [0.9, 0.9, 0.9, 0.9, -0.2]]).T.reshape(1, 5, 1, 2)
    truth = np.array([[0, 0, 1, -0.25, 1], [0, 0, 0, 0, 0]], np.float16).T.reshape(1, 5, 1, 2)
    np.testing.assert_allclose(jax.jit(as_maps)(np.arctanh(outputs))[0, 4, 0], [0.8, 0.4], rtol=1e-5)
    errors = {name: float(x[0]) for name, x in jax.jit(map_errors)(np.arctanh(outputs), truth).items()}
    expected = {"depth": 0.75 / 2, "normal": (0.3**2 + 0.4**2) / 2, "mask": -np.log(0.8 * 0.6) / 2}
    assert errors == pytest.approx(expected, rel=1e-5)


@pytest.fixture(scope="module")
def players():
    """Variables, and both groups' values in training as a function of them and of the examples' keys."""
    sizes = {"sketch_size": 8, "down_widths": (4, 4), "up_widths": (4,), "discriminator_widths": (4,)}
    model, rng = ShapeMVD(**sizes, judged_views=3), np.random.default_rng(0)
    variables = jax.tree.map(lambda x: rng.normal(0, 0.2, x.shape).astype("f"), variable_shapes(model))
    batch = {"sketch": rng.integers(256, size=(2, 1, 8, 8)), "maps": np.ones((2, 12, 5, 8, 8), np.float16)}

    @jax.jit
    def values(variables, seed):
        keyed = batch | {"key": jax.random.split(jax.random.key(seed))}
        loss = functools.partial(model.apply, train=True, stage="main", method="loss", mutable="batch_stats")
        return {group: loss(variables, keyed, group=group)[0] for group in ("main", "discriminator")}

    return variables, values


def with_discriminator(variables, gain, offset):
    """One that reads the mask alone: a view's log odds are `gain` times its mean mask, plus `offset`."""
    weights = jax.tree.map(np.zeros_like, variables["params"]["discriminator"])
    weights["Encoder_0"]["Conv_0"]["kernel"][1:3, 1:3, -1] = 1 / 4
    weights["Dense_0"] = {"kernel": np.full((64, 1), gain / 64, "f"), "bias": np.full(1, offset, "f")}
    return variables | {"params": variables["params"] | {"discriminator": weights}}


def test_the_adversarial_losses_against_a_discriminator_with_a_fixed_opinion(players):
    variables, values = players
    main, discriminator = map(
        values(with_discriminator(variables, 0, np.log(3)), 0).get, ("main", "discriminator")
    )
    np.testing.assert_allclose(main["loss"] - main["error"], -0.01 * np.log(0.75), rtol=1e-3)
    np.testing.assert_allclose(discriminator["loss"], -np.log(0.75) - np.log(0.25), rtol=1e-5)


def test_a_discriminator_that_is_far_ahead_rests(players):
    variables, values = players
    discriminator = values(with_discriminator(variables, 30, -26), 0)["discriminator"]
    assert discriminator["confusion"].all() and not discriminator["loss"].any()


def test_dropout_follows_the_examples_keys(players):
    variables, values = players
    first, again, other = (values(variables, seed)["main"]["error"] for seed in (0, 0, 1))
    assert (first == again).all() and (first != other).all()


@pytest.mark.parametrize(
    "setting",
    [
        {"sketch_size": 36},
        {"up_widths": (4, 4, 4)},
        {"judged_views": 13},
        {"dropout": 1.0},
        {"mask_tolerance": -1},
    ],
)
def test_a_setting_that_cannot_work_is_refused_by_name(setting):
    with pytest.raises(InputError, match=f"model.{next(iter(setting))}: must"):
        zoo.create("shapemvd", tiny_config("shapemvd").model.to_dict() | setting)
