"""Scores and pictures of the validation examples, during training."""

from collections.abc import Callable

import numpy as np

from sketchzoo.datasets.feed import Feed
from sketchzoo.experiments import devices
from sketchzoo.geometry.shading import shade
from sketchzoo.sketches.sheets import contact_sheet
from sketchzoo.zoo.contract import Model, Variables
from sketchzoo.zoo.reconstructor import Reconstructor

_PICTURES = 4


def validate(step: Callable, variables: Variables, feed: Feed, batch_size: int) -> dict[str, float]:
    """Means in which every example counts once. `step` is the parallel `Phase.validation_step`."""
    rows, size = devices.local_rows(batch_size, 1)[:, 0], feed.validation_size
    sums = []
    for start in range(0, size, batch_size):
        indices = start + rows.ravel()
        batch = feed.validation_examples(np.minimum(indices, size - 1).tolist())
        batch["row"] = np.where(indices < size, indices, -1)
        sums.append(step(variables, devices.distribute(batch, rows)))
    sums = devices.first_replica(sums)
    return {name: sum(float(part[name]) for part in sums) / size for name in sums[0]}


def validation_picture(model: Model, variables: Variables, feed: Feed) -> np.ndarray:
    """uint8 [h, w, 3]: a few sketches above what the model makes of them."""
    indices = np.linspace(0, feed.validation_size - 1, _PICTURES).astype(int)
    batch = feed.validation_examples(indices.tolist())
    pictures, network = list(batch["sketch"][:, 0]), Reconstructor(model, variables)
    if not model.provides():
        pictures += [shade(shape, size=128) for shape in network.shapes_of(batch)]
    for field in {"sketch", "mask"} & set(model.provides()):
        pictures += list(network.predict(batch)[field][:, 0])
    return np.asarray(contact_sheet(pictures, _PICTURES, cell=128))
