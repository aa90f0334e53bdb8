"""Compares ways of using feedback. Some users choose each way's weights, and the others are reported on."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from sketchzoo.experiments.search.drawers import Population
from sketchzoo.geometry.seeds import random_stream
from sketchzoo.retrieval.clusters import Clusters, cluster
from sketchzoo.retrieval.content import Gallery, as_row
from sketchzoo.retrieval.descriptors import Descriptor
from sketchzoo.retrieval.fusion import FUSIONS, Fusion, personal_signals
from sketchzoo.retrieval.history import History
from sketchzoo.retrieval.tensor import fit_tensor

_GRIDS = {
    "frequency": (0, 0.25, 0.5, 1, 2, 4, 8),
    "memory": (0, 0.5, 1, 1.5, 2, 4),
    "tensor": (0, 0.5, 1, 2, 4, 8, 16),
}
_BASELINE = "frequencies"
# The signals that each way adds to the content, and which factorization it uses.
_WAYS = {
    "content alone": ((), "joint"),
    _BASELINE: (("frequency",), "joint"),
    "nearest earlier sketch": (("memory",), "joint"),
    "plain CP": (("tensor",), "plain"),
    "joint factorization": (("tensor",), "joint"),
    "joint, styles shuffled": (("tensor",), "shuffled"),
    "joint, users clustered": (("tensor",), "clustered"),
    "joint, models unclustered": (("tensor",), "unclustered"),
    "frequencies and nearest sketch": (("frequency", "memory"), "joint"),
    "frequencies, nearest sketch and joint": (("frequency", "memory", "tensor"), "joint"),
}


@dataclasses.dataclass(frozen=True)
class Trial:
    """Everything that a fusion reads, for each query."""

    users: np.ndarray  # [n]
    truths: np.ndarray  # int [n]
    content: np.ndarray  # [n, models]
    signals: dict[str, np.ndarray]  # [n, models] each, with the factorizations under their own names

    def errors(self, fusion: Fusion, factorization: str = "joint") -> np.ndarray:
        """bool [n]: whether the first hit is wrong."""
        signals = self.signals | {"tensor": self.signals[factorization]}
        return fusion.scores(self.content, signals).argmax(axis=1) != self.truths


def run_trial(population: Population, descriptor: Descriptor) -> Trial:
    gallery = Gallery.of(descriptor, [descriptor.features(descriptor.prepare(v)) for v in population.views])
    described = [(event, gallery.query(event.drawings)) for event in population.events]
    feedback = [(event.user, event.model, as_row(query)) for event, query in described if not event.is_query]
    history = History(*map(np.array, zip(*feedback, strict=True)))
    # Each model's sketches are dealt anew among those who chose it, which removes personal style alone.
    shuffled = history._replace(sketches=history.sketches.copy())
    for model in np.unique(history.models):
        rows = history.models == model
        shuffled.sketches[rows] = random_stream("shuffle", model).permutation(history.sketches[rows])
    summaries, each = gallery.summaries, np.arange(gallery.size)
    clusters = cluster(summaries)
    tensors = {
        "joint": fit_tensor(history, summaries, clusters),
        "plain": fit_tensor(history, summaries, clusters, joint=False),
        "shuffled": fit_tensor(shuffled, summaries, clusters),
        "clustered": fit_tensor(history, summaries, clusters, most_users=0),
        "unclustered": fit_tensor(history, summaries, Clusters(each, each)),
    }
    queries, contents, signals = [pair for pair in described if pair[0].is_query], [], []
    for event, query in queries:
        contents.append(gallery.scores(query))
        factorized = {name: tensor.scores(event.user, as_row(query)) for name, tensor in tensors.items()}
        signals.append(personal_signals(history.of(event.user), as_row(query), contents[-1]) | factorized)
    users, truths = (np.array([event[field] for event, _ in queries]) for field in (0, 1))
    return Trial(
        users, truths, np.stack(contents), {name: np.stack([s[name] for s in signals]) for name in signals[0]}
    )


def compare_ways(trial: Trial, tuning_users: set[str]) -> Iterator[dict[str, Any]]:
    """Top-1 errors and their ratio to the frequencies', with 95% intervals from a bootstrap over users."""
    tunes = np.isin(trial.users, list(tuning_users))
    ways = {}
    for way, (names, factorization) in _WAYS.items():
        grid = itertools.product(*(_GRIDS[name] for name in names))
        fusions = [Fusion(**dict(zip(names, weights, strict=True))) for weights in grid]
        tuned = np.argmin([trial.errors(fusion, factorization)[tunes].mean() for fusion in fusions])
        ways[way] = fusions[tuned], trial.errors(fusions[tuned], factorization)
    ways |= {
        f"--fusion {name}": (FUSIONS[name], trial.errors(FUSIONS[name]))
        for name in ("paper", "default", "all")
    }

    users = np.unique(trial.users[~tunes], return_inverse=True)[1]
    draws = random_stream("bootstrap").integers(users.max() + 1, size=(2000, users.max() + 1))

    def resampled(errors: np.ndarray) -> np.ndarray:
        return np.bincount(users, errors[~tunes])[draws].sum(axis=1) / np.bincount(users)[draws].sum(axis=1)

    baseline = ways[_BASELINE][1]
    for way, (fusion, errors) in ways.items():
        row = {"way": way, **dataclasses.asdict(fusion), "tuning_error": errors[tunes].mean()}
        row |= {"users": users.max() + 1, "queries": len(users), "error": errors[~tunes].mean()}
        row["low"], row["high"] = np.percentile(resampled(errors), (2.5, 97.5))
        row["ratio"] = errors[~tunes].mean() / baseline[~tunes].mean()
        row["ratio_low"], row["ratio_high"] = np.percentile(
            resampled(errors) / resampled(baseline), (2.5, 97.5)
        )
        yield row
