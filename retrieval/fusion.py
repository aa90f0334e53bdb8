"""One ranking from the content ranking and what feedback says about a user."""

import dataclasses

import numpy as np

from sketchzoo.retrieval.content import likeness
from sketchzoo.retrieval.history import History

_LEAST_SPREAD = 0.01  # of the content scores; a library of near copies has none


@dataclasses.dataclass(frozen=True)
class Fusion:
    """Weights on what is added to the content scores, in units of their deviation over the library."""

    frequency: float = 0.0  # on how often the user chose the model
    memory: float = 0.0  # on how much better one of their earlier sketches of it matches than the model does
    tensor: float = 0.0  # on the factorization's prediction for its cluster

    def scores(self, content: np.ndarray, signals: dict[str, np.ndarray]) -> np.ndarray:
        """[..., models] each. `signals` has one for each weight that is not zero."""
        weights = {name: weight for name, weight in dataclasses.asdict(self).items() if weight}
        return content + _spread(content) * sum(weight * signals[name] for name, weight in weights.items())


FUSIONS = {
    "default": Fusion(frequency=1.0, memory=1.25),
    "all": Fusion(frequency=1.0, memory=1.0, tensor=1.0),
    "paper": Fusion(tensor=4.0),
    "content": Fusion(),
}


def personal_signals(own: History, sketches: np.ndarray, content: np.ndarray) -> dict[str, np.ndarray]:
    """`frequency` and `memory` [models], from a user's history, a query [slots, d] and its scores."""
    counts, recalled = np.bincount(own.models, minlength=len(content)), content.copy()
    np.maximum.at(recalled, own.models, likeness(sketches[None], own.sketches)[0])
    return {"frequency": counts / (counts + 2), "memory": (recalled - content) / _spread(content)}


def _spread(content: np.ndarray) -> np.ndarray:
    return np.maximum(content.std(axis=-1, keepdims=True), _LEAST_SPREAD)
