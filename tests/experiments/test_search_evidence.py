"""The code behind retrieval's published figures, on a few generated shapes."""

import functools
import json

import numpy as np
import pytest

from sketchzoo import datasets
from sketchzoo.experiments.search import doodles, drawers, pairs, personal
from sketchzoo.retrieval.descriptors import open_descriptor


def test_training_sees_no_held_out_model_or_doodle(tmp_path, monkeypatch):
    for category in ("chair", "lamp"):
        (tmp_path / "meshes" / category).mkdir(parents=True)
        for source in datasets.procedural_sources(category, 3):
            source.load().export(tmp_path / "meshes" / category / f"{source.id}.ply")
    lines = [json.dumps([[[0, 9, 20], [0, line + 1, 0]]]) for line in range(15)]
    (tmp_path / "chair.ndjson").write_text("\n".join(lines))
    splits = [doodles.read_doodles(tmp_path, split)["chair"] for split in ("train", "validation", "test")]
    assert [*map(len, splits)] == [8, 2, 5] and len(
        {s.points.tobytes() for split in splits for s in split}
    ) == 15

    for name, value in (
        ("_MOST_OF_A_KIND", 0),
        ("_PAIRS_FOR_A_MESH", 2),
        ("_PAIRS_FOR_A_KIND", 3),
        ("_PAIRS_FOR_A_DOODLE", 1),
    ):
        monkeypatch.setattr(pairs, name, value)
    monkeypatch.setattr(
        pairs.joblib, "Parallel", functools.partial(pairs.joblib.Parallel, backend="sequential")
    )
    sources = datasets.open_collection(tmp_path / "meshes")
    feed, tested = pairs.training_feed(tmp_path / "meshes", tmp_path, [], 32), doodles.held_out(sources)
    assert len(tested) == 4 and set(feed.trained_on) == {s.identity() for s in sources if s.id not in tested}
    batch = next(feed.batches(0, 13, range(13)))
    assert batch["sketch"].shape == (13, 2, 32, 32) and np.bincount(batch["category"]).tolist() == [3 + 8, 2]


def test_weights_are_chosen_by_some_users_and_reported_on_the_others():
    users, truths = np.repeat(["tunes", "a", "b"], 4), np.array([1] * 4 + [1, 1, 1, 0] + [1, 1, 0, 0])
    content, hint, nothing = (np.tile(row, (12, 1)) for row in ([0.6, 0.5], [0, 1.0], [0, 0.0]))
    signals = dict.fromkeys(("memory", "joint", "plain", "shuffled", "clustered", "unclustered"), nothing)
    rows = personal.compare_ways(
        personal.Trial(users, truths, content, signals | {"frequency": hint}), {"tunes"}
    )
    alone, frequencies = next(rows), next(rows)
    assert (alone["error"], frequencies["error"], frequencies["tuning_error"]) == (5 / 8, 3 / 8, 0)
    assert frequencies["frequency"] == 4 and alone["ratio"] == pytest.approx(5 / 3)
    assert (frequencies["low"], frequencies["high"]) == (0.25, 0.5)


@pytest.mark.slow
def test_simulated_users_gain_from_their_feedback(monkeypatch):
    for name, value in (("_USERS", 6), ("_TUNING_USERS", 2), ("_FAVOURITES", 3), ("_SCHOOLS", 2)):
        monkeypatch.setattr(drawers, name, value)
    population = drawers.simulated_drawers(datasets.procedural_sources("airplane", 16, seed=77))
    trial = personal.run_trial(population, open_descriptor("gabor"))
    errors = {row["way"]: row["error"] for row in personal.compare_ways(trial, population.tuning_users)}
    assert errors["--fusion default"] < errors["content alone"] < 15 / 16
