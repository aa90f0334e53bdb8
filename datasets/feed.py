"""What the training loop asks of its data, and a version of that over arrays in memory."""

import hashlib
import itertools
from collections.abc import Generator, Sequence
from typing import Protocol

import numpy as np

from sketchzoo.geometry.seeds import random_stream
from sketchzoo.zoo.batch import Batch


class Feed(Protocol):
    sources: list[dict]  # for each dataset: its `fingerprint`, `credit` and number of `shapes`
    trained_on: list[str]  # the identities of the training shapes
    validation_size: int

    def batches(self, first_step: int, batch_size: int, rows: Sequence[int]) -> Generator[Batch]:
        """The given rows of each global batch from `first_step` on. A batch depends only on its step."""

    def validation_examples(self, indices: Sequence[int]) -> Batch: ...


class ArrayFeed:
    """Trains on examples held in memory, as dictionaries of arrays laid out like a batch."""

    def __init__(self, train: Batch, validation: Batch | None = None, seed: int = 0, credit: str = ""):
        self._train, self._validation, self._seed = train, validation or {}, seed
        self._size = len(train["sketch"])
        digest = hashlib.sha256()
        for arrays in (self._train, self._validation):
            for field in sorted(arrays):
                digest.update(np.ascontiguousarray(arrays[field]).data)
        self.sources = [{"fingerprint": digest.hexdigest()[:24], "credit": credit, "shapes": self._size}]
        self.trained_on: list[str] = []
        self.validation_size = len(self._validation.get("sketch", ()))

    def batches(self, first_step: int, batch_size: int, rows: Sequence[int]) -> Generator[Batch]:
        orders: dict[int, np.ndarray] = {}
        for step in itertools.count(first_step):
            epochs, places = np.divmod(step * batch_size + np.asarray(rows), self._size)
            orders = {
                epoch: orders[epoch]
                if epoch in orders
                else random_stream(self._seed, "order", epoch).permutation(self._size)
                for epoch in set(epochs.tolist())
            }
            indices = [orders[epoch][place] for epoch, place in zip(epochs, places, strict=True)]
            yield {field: array[indices] for field, array in self._train.items()}

    def validation_examples(self, indices: Sequence[int]) -> Batch:
        return {field: array[list(indices)] for field, array in self._validation.items()}
