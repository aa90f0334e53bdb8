"""The mask network, its labels, and the models that it feeds."""

import functools
import json

import jax
import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import stats
from tiny import slow_except, tiny_config

from sketchzoo import experiments, geometry, zoo
from sketchzoo.app.main import run
from sketchzoo.experiments.feeds import open_feed
from sketchzoo.geometry import InputError
from sketchzoo.zoo.labels import corrections, seeded_labels
from sketchzoo.zoo.upsampling import TransposedConv

MASKED = "occnet.chairs_masked"
# A chair from the front, on a page of 100. Its back's frame may hold a panel or be open.
BOXES = [(30, 10, 70, 50), (36, 16, 64, 44), (28, 50, 72, 57), (30, 57, 35, 90), (65, 57, 70, 90)]
LINES = [[(a, b), (c, b), (c, d), (a, d), (a, b)] for a, b, c, d in BOXES]
MIDDLE = (50, 30)


def page(zoom=3, shift=(0, 0)):
    picture = Image.new("L", (100 * zoom + 2 * shift[0], 100 * zoom + shift[1]), 255)
    for line in LINES:
        ImageDraw.Draw(picture).line([(zoom * x + shift[0], zoom * y + shift[1]) for x, y in line], 0, zoom)
    return picture


@pytest.fixture(scope="module")
def network():
    return zoo.load("mask.chairs")


@pytest.mark.parametrize(
    ("architecture", "part", "millions"), [("mask", "generator", 54.4), ("simplifier", "", 44.8)]
)
def test_the_paper_size_has_the_originals_parameter_count(architecture, part, millions):
    model = zoo.create(architecture, experiments.load_config(f"{architecture}:paper").model.to_dict())
    params = jax.eval_shape(functools.partial(zoo.initialize, model), jax.random.key(0))["params"]
    assert round(sum(x.size for x in jax.tree.leaves(params.get(part, params))) / 1e6, 1) == millions


def test_the_transposed_convolution_spreads_each_pixel_over_its_kernel():
    rng = np.random.default_rng(0)
    x, kernel = rng.normal(size=(1, 3, 5, 2)), rng.normal(size=(4, 4, 2, 3))
    expected = np.zeros((8, 12, 3))
    for y, z in np.ndindex(3, 5):
        expected[2 * y : 2 * y + 4, 2 * z : 2 * z + 4] += x[0, y, z] @ kernel
    result = TransposedConv(3, jax.nn.initializers.zeros).apply({"params": {"kernel": kernel}}, x)
    np.testing.assert_allclose(result[0], expected[1:-1, 1:-1], atol=1e-5)


def test_random_labels_are_true_geometric_in_number_and_normal_in_place():
    mask = np.arange(128)[:, None].repeat(128, axis=1) < 64
    labels = np.asarray(
        seeded_labels(np.arange(1500, dtype=np.uint32), np.broadcast_to(mask, (1500, 1, 128, 128)))
    )
    assert (labels[:, 0, mask] >= 0).all() and (labels[:, 0, ~mask] <= 0).all()
    inside, outside = ((labels == kind).sum(axis=(1, 2, 3)) for kind in (1, -1))
    for counts in (inside, outside):
        assert counts.mean() == pytest.approx(7, abs=0.6) and (counts == 0).mean() == pytest.approx(
            1 / 8, abs=0.03
        )
    assert abs(np.corrcoef(inside, outside)[0, 1]) < 0.08
    spread = np.nonzero(labels)[3].std()
    assert spread == pytest.approx(stats.truncnorm(-1, 1, scale=64).std(), rel=0.015)  # uniform is 7% more


def test_labels_need_a_place_and_corrections_fall_on_mistakes():
    assert seeded_labels(np.arange(9, dtype=np.uint32), np.zeros((9, 1, 8, 8), bool)).max() == 0
    mask, guess = np.zeros((2, 16, 16), bool)
    mask[2:6, 2:6] = guess[9:14, 9:14] = guess[0, :] = True  # the last is too thin to click on
    labels = np.asarray(corrections(jax.random.key(0), mask, guess, 40))
    assert labels[3:5, 3:5].max() == 1 and labels[10:13, 10:13].min() == -1
    labels = labels.copy()
    labels[3:5, 3:5] = labels[10:13, 10:13] = 0
    assert not labels.any()


@pytest.mark.parametrize(("zoom", "shift"), [(3, (0, 0)), (11, (400, 150))])
def test_one_point_in_the_users_own_pixels_opens_a_gap_or_fills_it(network, zoom, shift):
    point = tuple(np.multiply(MIDDLE, zoom) + shift)
    panel = np.s_[19 * zoom + shift[1] : 41 * zoom + shift[1], 39 * zoom + shift[0] : 61 * zoom + shift[0]]
    opened, filled = (
        network.foreground(page(zoom, shift), **{kind: [point]}) for kind in ("outside", "inside")
    )
    assert opened.shape == page(zoom, shift).size[::-1]
    assert opened[panel].mean() < 0.1 and filled[panel].mean() > 0.9
    assert opened[53 * zoom + shift[1], point[0]] and not filled[75 * zoom + shift[1], point[0]]


def test_points_on_vector_files_are_in_their_own_units(tmp_path, network):
    lines = "".join(f'<polyline points="{" ".join(f"{x},{y}" for x, y in line)}"/>' for line in LINES)
    (tmp_path / "a.svg").write_text(f'<svg viewBox="0 0 100 100" fill="none" stroke="black">{lines}</svg>')
    (tmp_path / "a.json").write_text(json.dumps([np.transpose(line).tolist() for line in LINES]))
    expected = np.argwhere(network.prepare(page(), [np.multiply(MIDDLE, 3)])["labels"][0] == 1)
    for name in ("a.svg", "a.json"):
        labels = network.prepare(tmp_path / name, [MIDDLE])["labels"][0]
        np.testing.assert_allclose(np.argwhere(labels == 1), expected, atol=1)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ({"outside": [(301, 5)]}, "outside 301,5: lies off the page"),
        ({"inside": [(1, 1)]}, "far from the drawing"),
        ({"inside": (150, 90)}, "a list of"),
        ({"inside": [(np.nan, 0)]}, "a list of"),
    ],
)
def test_a_bad_point_is_named(network, points, cause):
    with pytest.raises(InputError, match=cause):
        network.foreground(page(), **points)


def test_the_command_passes_points_on_to_the_mesh(tmp_path, capsys):
    page().save(sketch := tmp_path / "chair.png")
    command = ["reconstruct", str(sketch), "--model", MASKED, "--preview", str(tmp_path / "seen.png")]
    for kind in ("inside", "outside"):
        assert not run([*command, f"--{kind}", "150,90", "-o", str(tmp_path / f"{kind}.ply")])
    filled, opened = (geometry.load_mesh(tmp_path / f"{kind}.ply") for kind in ("inside", "outside"))
    expected = zoo.load(MASKED).reconstruct(page(), outside=[(150, 90)])
    assert opened.volume == pytest.approx(expected.volume, rel=1e-4) != filled.volume
    page().save(tmp_path / "other.png")
    assert (
        run(["reconstruct", str(sketch), str(tmp_path / "other.png"), "--inside=1,1", "-o", str(tmp_path)])
        == 2
    )
    assert "points of one drawing" in capsys.readouterr().err


def test_the_shipped_network_is_scored_on_its_masks(tmp_path, network, chairs):
    report = experiments.evaluate(network, chairs.folder, style="naive", output=tmp_path)
    shape = chairs.shapes("test")[0]
    mask, truth = (
        network.foreground(chairs.test_sketch(shape, "naive")),
        chairs.test_sketch(shape, "naive", "mask") > 0,
    )
    assert report.rows[0]["scores"]["precision"] == pytest.approx(truth[mask].mean())
    assert report.summary["metrics"]["iou"]["mean"] > 0.8 and (tmp_path / "gallery.png").exists()


@pytest.mark.parametrize("architecture", ["psgn", "r2n2"])
def test_training_is_fed_predicted_masks_or_true_ones(chairs, architecture):
    def batch(masks, rows):
        config = tiny_config(architecture, chairs, model__mask_estimator="mask.chairs", data__masks=masks)
        return next(open_feed(config, zoo.create(architecture, config.model.to_dict())).batches(3, 4, rows))

    true, predicted = batch("true", range(4)), batch("predicted", range(4))
    assert jax.tree.map(np.shape, true) == jax.tree.map(np.shape, predicted)
    assert 0.9 < (true["mask"] == predicted["mask"]).mean() < 1
    np.testing.assert_array_equal(batch("predicted", [2, 3])["mask"], predicted["mask"][2:])


@pytest.mark.parametrize("architecture", slow_except("psgn", among=["psgn", "occnet", "r2n2"]))
@pytest.mark.usefixtures("unoptimized")
def test_a_mask_fed_model_reads_its_mask_and_an_oracle_is_labelled(tmp_path, chairs, architecture):
    config = tiny_config(architecture, chairs, model__mask_estimator="mask.chairs", data__validation_views=0)
    experiments.train(config, tmp_path / "run")
    card = experiments.export(tmp_path / "run", tmp_path / "model")
    model = zoo.load(tmp_path / "model")
    assert card.helper_checksums == {"mask.chairs": zoo.load("mask.chairs").card.checksum}
    batch = model.batch(page())
    embeddings = [
        model.predict(batch | {"mask": mask})["embedding"] for mask in (batch["mask"], ~batch["mask"])
    ]
    assert np.abs(np.subtract(*embeddings)).max() > 1e-3
    if architecture == "psgn":
        reports = [experiments.evaluate(model, chairs.folder, oracle=kind) for kind in ("", "labels", "mask")]
        assert len({report.summary["metrics"]["chamfer_x1000"]["mean"] for report in reports}) == 3
        assert ["oracle" in str(report) for report in reports] == [False, True, True]
        with pytest.raises(InputError, match="for a model that reads a mask"):
            experiments.evaluate(zoo.load("psgn.chairs"), chairs.folder, oracle="mask")


@pytest.mark.parametrize("architecture", ["psgn", "occnet", "r2n2"])
def test_the_paper_size_has_two_convolutions_for_each_input(architecture):
    settings = experiments.load_config(f"{architecture}:paper").model.to_dict() | {"mask_estimator": "any"}
    initialize = functools.partial(zoo.initialize, zoo.create(architecture, settings))
    branches = jax.eval_shape(initialize, jax.random.key(0))["params"]["branches"]
    kernels = {name: layer["kernel"].shape for name, layer in branches.items() if "kernel" in layer}
    first, second = (3, 3, 1, 16), (3, 3, 16, 16)
    assert kernels == {"sketch1": first, "mask1": first, "sketch2": second, "mask2": second, "join": (32, 3)}
