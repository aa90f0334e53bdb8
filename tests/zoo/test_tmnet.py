import functools

import jax
import numpy as np
import pytest
import trimesh
from tiny import tiny_config

from sketchzoo import experiments, zoo
from sketchzoo.experiments.step import plan_phases
from sketchzoo.geometry import InputError
from sketchzoo.zoo.pruning import find_boundary, prune
from sketchzoo.zoo.templates import sphere

BALL = sphere(122)
HEIGHTS = BALL.vertices[BALL.faces].mean(axis=1)[:, 1]


def rim_edges(kept):
    """Directed, with the face on their left."""
    edges = set(map(tuple, trimesh.geometry.faces_to_edges(BALL.faces[kept]).tolist()))
    return {(a, b) for a, b in edges if (b, a) not in edges}


def pruned(errors, limit=0.1, kept=None):
    kept = np.ones(len(errors), bool) if kept is None else kept
    return np.asarray(jax.jit(prune, static_argnums=0)(BALL, kept[None], errors[None], limit)[0])


def test_the_sizes_have_their_parameter_counts():
    def counts(size):
        model = zoo.create("tmnet", experiments.load_config(f"tmnet:{size}").model.to_dict())
        params = jax.eval_shape(functools.partial(zoo.initialize, model), jax.random.key(0))["params"]
        return {name: sum(x.size for x in jax.tree.leaves(tree)) for name, tree in params.items()}

    paper = counts("paper")
    assert round(paper.pop("point_encoder"), -4) == 1_190_000  # which only the first stage uses
    assert round(sum(paper.values()), -5) == 20_300_000 and sum(counts("small").values()) <= 1_450_000


def test_the_paper_size_has_the_published_epochs_and_drops():
    config = experiments.load_config("tmnet:paper", {"steps": 1080})
    found = []
    for phase in plan_phases(zoo.create("tmnet", config.model.to_dict()), config):

        def step(state, _, optimizer=phase.optimizer):
            update, state = optimizer.update(np.float32(1), state, np.float32(0))
            return state, -update  # under a constant gradient, Adam moves by its learning rate

        rates = jax.lax.scan(step, phase.optimizer.init(np.float32(0)), length=phase.stop - phase.start)[1]
        powers, epochs = np.unique(np.rint(-np.log10(rates)), return_counts=True)
        found.append(dict(zip(powers.tolist(), epochs.tolist(), strict=True)))
    short = {3: 100, 4: 20}
    assert found == [short, {3: 100, 4: 200}, {3: 300, 4: 100, 5: 20}, short, short]


def test_each_stage_updates_the_statistics_of_its_own_modules_alone():
    model = zoo.create("tmnet", tiny_config("tmnet").model.to_dict() | {"stage_shares": (1,) * 5})
    variables = jax.eval_shape(functools.partial(zoo.initialize, model), jax.random.key(0))
    batch = model.needs().blank_batch(2) | {"key": jax.random.split(jax.random.key(0), 2)}
    trained = set()
    for stage in model.stages():

        def moved(variables, stage=stage):
            options = {"train": True, "stage": stage.name, "group": "main", "mutable": "batch_stats"}
            after = model.apply(variables, batch, method="loss", **options)[1]["batch_stats"]
            same = jax.tree.map(lambda a, b: a is b, after, variables["batch_stats"])
            return {name: None for name in same if not jax.tree.all(same[name])}

        assert set(jax.eval_shape(moved, variables)) == set(stage.groups[0].modules)
        trained |= set(stage.groups[0].modules)
    assert trained == set(variables["params"])


def test_pruning_two_caps_leaves_a_tube_with_two_clean_rims():
    kept = pruned(np.where(abs(HEIGHTS) > 0.7, 0.11, 0.01))
    assert not kept[abs(HEIGHTS) > 0.7].any() and kept[abs(HEIGHTS) < 0.5].all()
    model = zoo.create("tmnet", {"template_vertices": 122})
    mesh = model.to_shape({}, {"vertices": BALL.vertices, "kept": kept})
    assert mesh.euler_number == 0 and mesh.body_count == 1 and len(mesh.outline().entities) == 2


@pytest.mark.parametrize("seed", range(3))
def test_tidying_and_rims_agree_with_loops_over_sets(seed):
    errors = np.random.default_rng(seed).uniform(0, 0.11, len(BALL.faces))
    expected = errors <= 0.1
    meetings = np.bincount(np.ravel(list(rim_edges(expected))), minlength=122)
    expected &= (meetings[BALL.faces] <= 2).all(axis=1)
    expected &= (np.bincount(BALL.faces[expected].ravel(), minlength=122)[BALL.faces] != 1).all(axis=1)
    assert 0 < expected.sum() < (errors <= 0.1).sum()
    np.testing.assert_array_equal(pruned(errors), expected)

    (ends,), (on_rim,) = jax.device_get(jax.jit(find_boundary, static_argnums=0)(BALL, expected[None]))
    rim = rim_edges(expected)
    for vertex in range(122):
        along = [b for a, b in rim if a == vertex] + [a for a, b in rim if b == vertex]
        assert ends[vertex].tolist() == along if on_rim[vertex] else len(along) != 2


def test_something_is_always_left_and_nothing_returns():
    assert pruned(5 + HEIGHTS)[HEIGHTS < -0.3].all()
    lone = np.arange(len(BALL.faces)) == 7
    np.testing.assert_array_equal(pruned(np.zeros(len(lone)), kept=lone), lone)
    assert not pruned(np.zeros(len(lone)), kept=HEIGHTS < 0)[HEIGHTS >= 0].any()


@pytest.mark.parametrize(
    "setting", [{"stage_shares": (1, 1, 1, 1, 0)}, {"prune_distances": (0.1,)}, {"template_vertices": 2}]
)
def test_a_bad_setting_is_named(setting):
    model = zoo.create("tmnet", tiny_config("tmnet").model.to_dict() | setting)
    with pytest.raises(InputError, match=next(iter(setting))):
        jax.eval_shape(functools.partial(zoo.initialize, model), jax.random.key(0))
